#include <numeric>

#include "kernel.hpp"

namespace bench {
namespace {

constexpr const char* subgroup_reduce_source = R"(
kernel void subgroup_reduce(global float* sums, global const float* x, local float* part) {
  float sum = sub_group_reduce_add(x[get_global_id(0)]);
  if (get_sub_group_local_id() == 0) part[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_sub_group_id() != 0) return;
  sum = 0.0f;
  for (int i = get_sub_group_local_id(); i < get_num_sub_groups(); i += get_sub_group_size())
    sum += part[i];
  sum = sub_group_reduce_add(sum);
  if (get_sub_group_local_id() == 0) sums[get_group_id(0)] = sum;
})";

void subgroup_reduce(Kernel& kernel, int scale) {
  const size_t group = 256;
  const auto x = random_values<float>(4'000 * group * scale, 0, 1, 1);
  cl_mem sums = kernel.output<float>(x.size() / group, {1e-5}, [=](size_t i) {
    return std::accumulate(&x[i * group], &x[i * group] + group, 0.0);
  });
  kernel.configure({{x.size()}, {group}}, sums, kernel.input(x), Local{group * sizeof(float)});
}

constexpr const char* subgroup_scan_source = R"(
kernel void subgroup_scan(global int* totals, global const int* counts, local int* part) {
  int running = sub_group_scan_inclusive_add(counts[get_global_id(0)]);
  if (get_sub_group_local_id() == get_sub_group_size() - 1) part[get_sub_group_id()] = running;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < get_sub_group_id(); i++) running += part[i];
  totals[get_global_id(0)] = running;
})";

void subgroup_scan(Kernel& kernel, int scale) {
  const size_t group = 128;
  const auto counts = random_values<int>(8'000 * group * scale, 0, 100, 1);
  std::vector<int> expected = counts;
  for (size_t i = 0; i < counts.size(); ++i) expected[i] += i % group != 0 ? expected[i - 1] : 0;
  cl_mem totals = kernel.output<int>(counts.size(), {}, [=](size_t i) { return expected[i]; });
  kernel.configure({{counts.size()}, {group}}, totals, kernel.input(counts),
                   Local{group * sizeof(int)});
}

const Needs sub_groups{.options = "-cl-std=CL3.0", .sub_groups = true};
const Registration subgroup_reduce_job =
    kernel_job("subgroup_reduce", "reduction by sub-groups", subgroup_reduce_source,
               subgroup_reduce, sub_groups);
const Registration subgroup_scan_job = kernel_job("subgroup_scan", "prefix sums by sub-groups",
                                                  subgroup_scan_source, subgroup_scan, sub_groups);

}  // namespace
}  // namespace bench
