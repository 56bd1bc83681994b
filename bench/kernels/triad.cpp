#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* triad_source = R"(
kernel void triad(global float* z, global const float* x, global const float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) z[i] = a * x[i] + y[i];
})";

void triad(Kernel& kernel, int scale) {
  const int n = 8'000'003 * scale;
  const auto x = random_values<float>(n, -1, 1, 1);
  const auto y = random_values<float>(n, -1, 1, 2);
  cl_mem z = kernel.output<float>(n, {1e-6}, [=](size_t i) { return 2.5 * x[i] + y[i]; });
  kernel.configure({{size_t(n)}, {256}}, z, kernel.input(x), kernel.input(y), 2.5F, n);
}

const Registration triad_job = kernel_job("triad", "streaming, with a guard", triad_source, triad);

}  // namespace
}  // namespace bench
