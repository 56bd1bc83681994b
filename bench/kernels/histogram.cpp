#include <algorithm>

#include "kernel.hpp"

namespace bench {
namespace {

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

void histogram(Kernel& kernel, int scale) {
  const size_t n = 4'000'000 * scale;
  const auto samples = random_values<float>(n, 0, 1, 1);
  std::vector<cl_uint> expected(256);
  for (const float sample : samples) ++expected[std::min(int(sample * 256), 255)];
  cl_mem counts = kernel.output<cl_uint>(256, {}, [=](size_t bin) { return expected[bin]; });
  kernel.accumulate();
  kernel.configure({{n / 16}, {256}}, counts, kernel.input(samples), int(n));
}

const Registration histogram_job =
    kernel_job("histogram", "histogram, atomics", histogram_source, histogram);

}  // namespace
}  // namespace bench
