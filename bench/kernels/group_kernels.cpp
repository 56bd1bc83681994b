// Kernels whose work-items cooperate, through local memory, barriers and atomics.

#include <numeric>

#include "kernels.hpp"

namespace bench {
namespace {

constexpr const char* matmul_source = R"(
#define TILE 16
kernel void matmul(global float* c, global const float* a, global const float* b, int n) {
  local float ta[TILE][TILE], tb[TILE][TILE];
  int col = get_global_id(0), row = get_global_id(1);
  int lx = get_local_id(0), ly = get_local_id(1);
  float sum = 0.0f;
  for (int t = 0; t < n; t += TILE) {
    ta[ly][lx] = a[row * n + t + lx];
    tb[ly][lx] = b[(t + ly) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += ta[ly][k] * tb[k][lx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
})";

void matmul(Job& job, int scale) {
  const size_t n = 320;
  const size_t rows = n * scale;
  const auto a = random_values<float>(rows * n, -1, 1, 1);
  const auto b = random_values<float>(n * n, -1, 1, 2);
  cl_mem c = job.output<float>(rows * n, {1e-4}, [=](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < n; ++k) sum += double(a[i / n * n + k]) * b[k * n + i % n];
    return sum;
  });
  job.configure({{n, rows}, {16, 16}}, c, job.input(a), job.input(b), int(n));
}

constexpr const char* reduce_source = R"(
kernel void reduce(global float* sums, global const float* x, local float* part, int n) {
  int i = get_global_id(0), lid = get_local_id(0);
  part[lid] = i < n ? x[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (lid < stride) part[lid] += part[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) sums[get_group_id(0)] = part[0];
})";

void reduce(Job& job, int scale) {
  const size_t group = 256;
  const size_t n = 3'000'001 * scale;
  const auto x = random_values<float>(n, 0, 1, 1);
  cl_mem sums = job.output<float>((n + group - 1) / group, {1e-5}, [=](size_t i) {
    return std::accumulate(&x[i * group], x.data() + std::min(n, (i + 1) * group), 0.0);
  });
  job.configure({{n}, {group}}, sums, job.input(x), Local{group * sizeof(float)}, int(n));
}

constexpr const char* scan_source = R"(
kernel void scan(global int* totals, global const int* counts, local int* running) {
  int lid = get_local_id(0);
  running[lid] = counts[get_global_id(0)];
  for (int offset = 1; offset < get_local_size(0); offset *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int earlier = lid >= offset ? running[lid - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    running[lid] += earlier;
  }
  totals[get_global_id(0)] = running[lid];
})";

void scan(Job& job, int scale) {
  const size_t group = 128;
  const auto counts = random_values<int>(12'000 * group * scale, 0, 100, 1);
  std::vector<int> expected = counts;
  for (size_t i = 0; i < counts.size(); ++i) expected[i] += i % group != 0 ? expected[i - 1] : 0;
  cl_mem totals = job.output<int>(counts.size(), {}, [=](size_t i) { return expected[i]; });
  job.configure({{counts.size()}, {group}}, totals, job.input(counts), Local{group * sizeof(int)});
}

constexpr const char* transpose_source = R"(
#define TILE 16
kernel void transpose(global float* out, global const float* in, int width, int height) {
  local float tile[TILE][TILE + 1];
  int lx = get_local_id(0), ly = get_local_id(1);
  int x = get_group_id(0) * TILE, y = get_group_id(1) * TILE;
  if (x + lx < width && y + ly < height) tile[ly][lx] = in[(y + ly) * width + x + lx];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (y + lx < height && x + ly < width) out[(x + ly) * height + y + lx] = tile[lx][ly];
})";

void transpose(Job& job, int scale) {
  const size_t width = 1500;
  const size_t height = 1800 * scale;
  const auto in = random_values<float>(width * height, 0, 1, 1);
  cl_mem out = job.output<float>(in.size(), {},
                                 [=](size_t i) { return in[i % height * width + i / height]; });
  job.configure({{width, height}, {16, 16}}, out, job.input(in), int(width), int(height));
}

constexpr const char* spmv_source = R"(
#define GROUP 32
kernel void spmv(global float* y, global const int* starts, global const int* columns,
                 global const float* values, global const float* x) {
  local float part[GROUP];
  int row = get_group_id(0), lid = get_local_id(0);
  float sum = 0.0f;
  for (int j = starts[row] + lid; j < starts[row + 1]; j += GROUP) sum += values[j] * x[columns[j]];
  part[lid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = GROUP / 2; stride > 0; stride >>= 1) {
    if (lid < stride) part[lid] += part[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) y[row] = part[0];
})";

void spmv(Job& job, int scale) {
  const size_t rows = 20'000 * scale;
  auto starts = random_values<int>(rows + 1, 10, 250, 1);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  const auto x = random_values<float>(100'000, 0, 1, 2);
  const auto columns = random_values<int>(starts.back(), 0, double(x.size()), 3);
  const auto values = random_values<float>(starts.back(), 0, 1, 4);
  cl_mem y = job.output<float>(rows, {1e-5}, [=](size_t row) {
    double sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; ++j) sum += double(values[j]) * x[columns[j]];
    return sum;
  });
  job.configure({{rows * 32}, {32}}, y, job.input(starts), job.input(columns), job.input(values),
                job.input(x));
}

constexpr const char* histogram_source = R"(
#define BINS 256
kernel void histogram(global uint* counts, global const float* samples, int n) {
  local uint bins[BINS];
  for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) bins[b] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int first = get_group_id(0) * 16 * get_local_size(0) + get_local_id(0);
  for (int k = 0; k < 16; k++) {
    int i = first + k * get_local_size(0);
    if (i < n) atomic_inc(&bins[min((int)(samples[i] * BINS), BINS - 1)]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int b = get_local_id(0); b < BINS; b += get_local_size(0)) atomic_add(&counts[b], bins[b]);
})";

void histogram(Job& job, int scale) {
  const size_t n = 4'000'000 * scale;
  const auto samples = random_values<float>(n, 0, 1, 1);
  std::vector<cl_uint> expected(256);
  for (const float sample : samples) ++expected[std::min(int(sample * 256), 255)];
  cl_mem counts = job.output<cl_uint>(256, {}, [=](size_t bin) { return expected[bin]; });
  job.accumulate();
  job.configure({{n / 16}, {256}}, counts, job.input(samples), int(n));
}

constexpr Benchmark group_table[] = {
    {"matmul", "tiled matrix product, barriers", matmul_source, matmul},
    {"reduce", "tree reduction, barriers", reduce_source, reduce},
    {"scan", "prefix sums, barriers", scan_source, scan},
    {"transpose", "tiled transposition", transpose_source, transpose},
    {"spmv", "sparse product, a group per row", spmv_source, spmv},
    {"histogram", "histogram, atomics", histogram_source, histogram},
};

}  // namespace

std::span<const Benchmark> group_benchmarks() {
  return group_table;
}

}  // namespace bench
