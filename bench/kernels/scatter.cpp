#include <cmath>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* scatter_float_source = R"(
kernel void scatter_float(global float* intensity, global const float* q, global const float* r,
                          global const float* blur, int atoms) {
  int i = get_global_id(0);
  float re = 0.0f, im = 0.0f;
  for (int j = 0; j < atoms; j++) {
    float damping = exp(-blur[j] * q[i] * q[i]);
    re += damping * cos(q[i] * r[j]);
    im += damping * sin(q[i] * r[j]);
  }
  intensity[i] = re * re + im * im;
})";

constexpr const char* scatter_double_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void scatter_double(global double* intensity, global const double* q, global const double* r,
                           global const double* blur, int atoms) {
  int i = get_global_id(0);
  double re = 0.0, im = 0.0;
  for (int j = 0; j < atoms; j++) {
    double damping = exp(-blur[j] * q[i] * q[i]);
    re += damping * cos(q[i] * r[j]);
    im += damping * sin(q[i] * r[j]);
  }
  intensity[i] = re * re + im * im;
})";

template <typename Real>
void scatter(Kernel& kernel, int scale) {
  const size_t atoms = 100;
  const size_t n = 8192 * scale;
  const auto q = random_values<Real>(n, 0, 2, 1);
  const auto r = random_values<Real>(atoms, 0, 20, 2);
  const auto blur = random_values<Real>(atoms, 0, 1, 3);
  const Tolerance tolerance{std::is_same_v<Real, float> ? 1e-4 : 1e-12};
  cl_mem intensity = kernel.output<Real>(n, tolerance, [=](size_t i) {
    double re = 0;
    double im = 0;
    for (size_t j = 0; j < atoms; ++j) {
      const double damping = std::exp(-double(blur[j]) * q[i] * q[i]);
      re += damping * std::cos(double(q[i]) * r[j]);
      im += damping * std::sin(double(q[i]) * r[j]);
    }
    return re * re + im * im;
  });
  kernel.configure({{n}, {}}, intensity, kernel.input(q), kernel.input(r), kernel.input(blur),
                   int(atoms));
}

const Registration scatter_float_job = kernel_job(
    "scatter_float", "sin, cos and exp in a loop, float", scatter_float_source, scatter<float>);
const Registration scatter_double_job = kernel_job(
    "scatter_double", "sin, cos and exp in a loop, double", scatter_double_source, scatter<double>);

}  // namespace
}  // namespace bench
