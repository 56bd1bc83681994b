#include <algorithm>
#include <numeric>

#include "kernel.hpp"

namespace bench {
namespace {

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

void reduce(Kernel& kernel, int scale) {
  const size_t group = 256;
  const size_t n = 3'000'001 * scale;
  const auto x = random_values<float>(n, 0, 1, 1);
  cl_mem sums = kernel.output<float>((n + group - 1) / group, {1e-5}, [=](size_t i) {
    return std::accumulate(&x[i * group], x.data() + std::min(n, (i + 1) * group), 0.0);
  });
  kernel.configure({{n}, {group}}, sums, kernel.input(x), Local{group * sizeof(float)}, int(n));
}

const Registration reduce_job =
    kernel_job("reduce", "tree reduction, barriers", reduce_source, reduce);

}  // namespace
}  // namespace bench
