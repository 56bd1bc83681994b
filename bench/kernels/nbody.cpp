#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* nbody_source = R"(
kernel void nbody(global float* pulls, global const float* x, global const float* y,
                  global const float* z, global const float* mass, int sources, int n) {
  int i = get_global_id(0);
  float px = x[i], py = y[i], pz = z[i], fx = 0.0f, fy = 0.0f, fz = 0.0f;
  for (int j = 0; j < sources; j++) {
    float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = mass[j] * inverse * inverse * inverse;
    fx += pull * dx;
    fy += pull * dy;
    fz += pull * dz;
  }
  pulls[i] = fx;
  pulls[n + i] = fy;
  pulls[2 * n + i] = fz;
})";

void nbody(Kernel& kernel, int scale) {
  const size_t sources = 3072;
  const size_t n = sources * scale;
  const std::vector<float> at[] = {random_values<float>(n, -1, 1, 1),
                                   random_values<float>(n, -1, 1, 2),
                                   random_values<float>(n, -1, 1, 3)};
  const auto mass = random_values<float>(sources, 0, 0.01, 4);
  cl_mem pulls = kernel.output<float>(3 * n, {1e-4}, [=](size_t index) {
    const size_t i = index % n;
    double sum = 0;
    for (size_t j = 0; j < sources; ++j) {
      const double d[] = {at[0][j] - at[0][i], at[1][j] - at[1][i], at[2][j] - at[2][i]};
      const double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01;
      sum += mass[j] * d[index / n] / (square * std::sqrt(square));
    }
    return sum;
  });
  kernel.configure({{n}, {64}}, pulls, kernel.input(at[0]), kernel.input(at[1]),
                   kernel.input(at[2]), kernel.input(mass), int(sources), int(n));
}

const Registration nbody_job = kernel_job("nbody", "n-body", nbody_source, nbody);

}  // namespace
}  // namespace bench
