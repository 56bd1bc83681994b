#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* half_matmul_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void half_matmul(global float* c, global const half* a, global const half* b, int n) {
  int col = get_global_id(0), row = get_global_id(1);
  half sum = 0.0h;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
})";

/// Halves of either sign, from 1/32 up to 1/2.
std::vector<cl_half> random_halves(size_t count, std::uint32_t seed) {
  auto halves = random_values<cl_half>(count, 0, 0x2000, seed);
  for (cl_half& half : halves) half = (half & 0x1000) << 3 | (0x2800 + (half & 0xfff));
  return halves;
}

double value_of(cl_half normal) {
  const double size = std::ldexp(0x400 | (normal & 0x3ff), (normal >> 10 & 31) - 25);
  return normal >> 15 != 0 ? -size : size;
}

void half_matmul(Kernel& kernel, int scale) {
  const size_t n = 192;
  const size_t rows = n * scale;
  const auto a = random_halves(rows * n, 1);
  const auto b = random_halves(n * n, 2);
  cl_mem c = kernel.output<float>(rows * n, {2e-2}, [=](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < n; ++k) sum += value_of(a[i / n * n + k]) * value_of(b[k * n + i % n]);
    return sum;
  });
  kernel.configure({{n, rows}, {16, 16}}, c, kernel.input(a), kernel.input(b), int(n));
}

const Registration half_matmul_job = kernel_job("half_matmul", "matrix product in half precision",
                                                half_matmul_source, half_matmul, {"cl_khr_fp16"});

}  // namespace
}  // namespace bench
