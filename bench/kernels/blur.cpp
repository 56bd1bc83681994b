#include <algorithm>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* blur_source = R"(
kernel void blur(global float* out, global const ushort* image, constant float* weights,
                 int radius, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0.0f;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int sx = clamp(x + dx, 0, width - 1), sy = clamp(y + dy, 0, height - 1);
      sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * image[sy * width + sx];
    }
  }
  out[y * width + x] = sum;
})";

void blur(Kernel& kernel, int scale) {
  const int width = 1024;
  const int height = 768 * scale;
  const auto image = random_values<cl_ushort>(width * height, 0, 4096, 1);
  const auto weights = random_values<float>(25, 0, 0.08, 2);
  cl_mem out = kernel.output<float>(image.size(), {1e-5}, [=](size_t i) {
    double sum = 0;
    for (int tap = 0; tap < 25; ++tap) {
      const int x = std::clamp(int(i % width) + tap % 5 - 2, 0, width - 1);
      const int y = std::clamp(int(i / width) + tap / 5 - 2, 0, height - 1);
      sum += double(weights[tap]) * image[y * width + x];
    }
    return sum;
  });
  kernel.configure({{size_t(width), size_t(height)}, {}}, out, kernel.input(image),
                   kernel.input(weights), 2, width, height);
}

const Registration blur_job = kernel_job("blur", "convolution, clamped edges", blur_source, blur);

}  // namespace
}  // namespace bench
