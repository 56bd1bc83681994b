#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* backproject_source = R"(
kernel void backproject(global float* slice, global const float* sinogram,
                        global const float2* directions, int angles, int bins, int width) {
  int x = get_global_id(0), row = get_global_id(1);
  float px = x - 0.5f * width, py = row % width - 0.5f * width;
  global const float* views = sinogram + row / width * angles * bins;
  float sum = 0.0f;
  for (int a = 0; a < angles; a++) {
    float t = px * directions[a].x + py * directions[a].y + 0.5f * bins;
    int bin = (int)floor(t);
    float part = t - bin;
    sum += (1.0f - part) * views[a * bins + bin] + part * views[a * bins + bin + 1];
  }
  slice[row * width + x] = sum;
})";

void backproject(Kernel& kernel, int scale) {
  const size_t width = 256;
  const size_t bins = 384;
  const size_t angles = 120;
  const auto sinogram = random_values<float>(scale * angles * bins, 0, 1, 1);
  std::vector<float> directions;
  for (size_t a = 0; a < angles; ++a) {
    const double angle = M_PI * double(a) / angles;
    directions.insert(directions.end(), {float(std::cos(angle)), float(std::sin(angle))});
  }
  cl_mem slice = kernel.output<float>(scale * width * width, {1e-4}, [=](size_t i) {
    const double x = double(i % width) - 0.5 * width;
    const double y = double(i / width % width) - 0.5 * width;
    double sum = 0;
    for (size_t a = 0; a < angles; ++a) {
      const double t = x * directions[2 * a] + y * directions[2 * a + 1] + 0.5 * bins;
      const float* at = &sinogram[(i / (width * width) * angles + a) * bins + size_t(t)];
      sum += at[0] + (t - std::floor(t)) * (at[1] - at[0]);
    }
    return sum;
  });
  kernel.configure({{width, scale * width}, {16, 16}}, slice, kernel.input(sinogram),
                   kernel.input(directions), int(angles), int(bins), int(width));
}

const Registration backproject_job =
    kernel_job("backproject", "interpolating gathers", backproject_source, backproject);

}  // namespace
}  // namespace bench
