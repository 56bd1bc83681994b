// Kernels that mostly move data, with independent work-items.

#include <algorithm>
#include <cmath>

#include "kernels.hpp"

namespace bench {
namespace {

constexpr const char* triad_source = R"(
kernel void triad(global float* z, global const float* x, global const float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) z[i] = a * x[i] + y[i];
})";

void triad(Job& job, int scale) {
  const int n = 8'000'003 * scale;
  const auto x = random_values<float>(n, -1, 1, 1);
  const auto y = random_values<float>(n, -1, 1, 2);
  cl_mem z = job.output<float>(n, {1e-6}, [=](size_t i) { return 2.5 * x[i] + y[i]; });
  job.configure({{size_t(n)}, {256}}, z, job.input(x), job.input(y), 2.5F, n);
}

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

void stencil(Job& job, int scale) {
  const size_t nx = 2000;
  const size_t ny = 2000 * scale;
  const auto u = random_values<float>(nx * ny, 0, 1, 1);
  cl_mem next = job.output<float>(nx * ny, {1e-6}, [=](size_t i) -> double {
    if (i % nx == 0 || i % nx == nx - 1 || i < nx || i / nx == ny - 1) return u[i];
    return u[i] + 0.125 * (double(u[i - 1]) + u[i + 1] + u[i - nx] + u[i + nx] - 4.0 * u[i]);
  });
  job.configure({{nx, ny}, {16, 16}}, next, job.input(u), 0.125F, int(nx), int(ny));
}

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

void blur(Job& job, int scale) {
  const int width = 1024;
  const int height = 768 * scale;
  const auto image = random_values<cl_ushort>(width * height, 0, 4096, 1);
  const auto weights = random_values<float>(25, 0, 0.08, 2);
  cl_mem out = job.output<float>(image.size(), {1e-5}, [=](size_t i) {
    double sum = 0;
    for (int tap = 0; tap < 25; ++tap) {
      const int x = std::clamp(int(i % width) + tap % 5 - 2, 0, width - 1);
      const int y = std::clamp(int(i / width) + tap / 5 - 2, 0, height - 1);
      sum += double(weights[tap]) * image[y * width + x];
    }
    return sum;
  });
  job.configure({{size_t(width), size_t(height)}, {}}, out, job.input(image), job.input(weights), 2,
                width, height);
}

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

void backproject(Job& job, int scale) {
  const size_t width = 256;
  const size_t bins = 384;
  const size_t angles = 120;
  const auto sinogram = random_values<float>(scale * angles * bins, 0, 1, 1);
  std::vector<float> directions;
  for (size_t a = 0; a < angles; ++a) {
    const double angle = M_PI * double(a) / angles;
    directions.insert(directions.end(), {float(std::cos(angle)), float(std::sin(angle))});
  }
  cl_mem slice = job.output<float>(scale * width * width, {1e-4}, [=](size_t i) {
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
  job.configure({{width, scale * width}, {16, 16}}, slice, job.input(sinogram),
                job.input(directions), int(angles), int(bins), int(width));
}

constexpr Benchmark memory_table[] = {
    {"triad", "streaming, with a guard", triad_source, triad},
    {"stencil", "2D stencil", stencil_source, stencil},
    {"blur", "convolution, clamped edges", blur_source, blur},
    {"backproject", "interpolating gathers", backproject_source, backproject},
};

}  // namespace

std::span<const Benchmark> memory_benchmarks() {
  return memory_table;
}

}  // namespace bench
