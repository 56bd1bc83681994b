#include "kernel.hpp"

namespace bench {
namespace {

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

void scan(Kernel& kernel, int scale) {
  const size_t group = 128;
  const auto counts = random_values<int>(12'000 * group * scale, 0, 100, 1);
  std::vector<int> expected = counts;
  for (size_t i = 0; i < counts.size(); ++i) expected[i] += i % group != 0 ? expected[i - 1] : 0;
  cl_mem totals = kernel.output<int>(counts.size(), {}, [=](size_t i) { return expected[i]; });
  kernel.configure({{counts.size()}, {group}}, totals, kernel.input(counts),
                   Local{group * sizeof(int)});
}

const Registration scan_job = kernel_job("scan", "prefix sums, barriers", scan_source, scan);

}  // namespace
}  // namespace bench
