#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* stencil_source = R"(
kernel void stencil(global float* next, global const float* u, float rate, int nx, int ny) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= nx || y >= ny) return;
  int i = y * nx + x;
  if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1)
    next[i] = u[i] + rate * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] - 4.0f * u[i]);
  else
    next[i] = u[i];
})";

void stencil(Kernel& kernel, int scale) {
  const size_t nx = 2000;
  const size_t ny = 2000 * scale;
  const auto u = random_values<float>(nx * ny, 0, 1, 1);
  cl_mem next = kernel.output<float>(nx * ny, {1e-6}, [=](size_t i) -> double {
    if (i % nx == 0 || i % nx == nx - 1 || i < nx || i / nx == ny - 1) return u[i];
    return u[i] + 0.125 * (double(u[i - 1]) + u[i + 1] + u[i - nx] + u[i + nx] - 4.0 * u[i]);
  });
  kernel.configure({{nx, ny}, {16, 16}}, next, kernel.input(u), 0.125F, int(nx), int(ny));
}

const Registration stencil_job = kernel_job("stencil", "2D stencil", stencil_source, stencil);

}  // namespace
}  // namespace bench
