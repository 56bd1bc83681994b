#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* mandelbrot_source = R"(
kernel void mandelbrot(global int* counts, float dx, float dy, int limit) {
  int px = get_global_id(0), py = get_global_id(1);
  float cx = -2.0f + px * dx, cy = -1.2f + py * dy, x = 0.0f, y = 0.0f;
  int n = 0;
  while (n < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    n++;
  }
  counts[py * get_global_size(0) + px] = n;
})";

void mandelbrot(Kernel& kernel, int scale) {
  const size_t width = 640;
  const size_t height = 480 * scale;
  const float dx = 3.0F / width;
  const float dy = 2.4F / float(height);
  const int limit = 256;
  cl_mem counts = kernel.output<int>(width * height, {0, 5e-3}, [=](size_t i) {
    const size_t row = i / width;
    const double cx = -2 + double(i % width) * dx;
    const double cy = -1.2F + double(row) * dy;
    int n = 0;
    for (double x = 0, y = 0; n < limit && x * x + y * y <= 4; ++n) {
      const double next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
    }
    return n;
  });
  kernel.configure({{width, height}, {16, 16}}, counts, dx, dy, limit);
}

const Registration mandelbrot_job =
    kernel_job("mandelbrot", "Mandelbrot", mandelbrot_source, mandelbrot);

}  // namespace
}  // namespace bench
