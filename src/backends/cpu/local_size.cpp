#include "backends/cpu/local_size.hpp"

namespace surefoot::engine {

compiler::Sizes choose_local_size(const compiler::Sizes& global, unsigned threads,
                                  unsigned warp_width) {
  // Kernels with local arrays of a fixed size expect no more than a GPU would choose.
  constexpr std::uint64_t largest = 256;
  constexpr std::uint64_t usual_lanes = 16;
  constexpr double group_overhead = 2;  // In items.
  const double rows = static_cast<double>(global[1]) * static_cast<double>(global[2]);
  const auto cost = [&](std::uint64_t size) {
    const std::uint64_t groups_in_row = global[0] / size;
    const double groups = rows * static_cast<double>(groups_in_row);
    const auto lanes = std::min(usual_lanes, std::bit_ceil(size));
    const auto waves = compiler::round_up(size, lanes) / lanes;
    const double group_cost = static_cast<double>(waves * usual_lanes) + group_overhead;
    // At worst, the other threads wait for one whole group at the end.
    return group_cost * (groups + threads - 1);
  };
  // A GPU chooses whole warps if it can, and else the largest size.
  const bool has_whole_warps = warp_width != 0 && global[0] % warp_width == 0;
  const std::uint64_t step = has_whole_warps ? warp_width : 1;
  const bool takes_largest = warp_width != 0 && !has_whole_warps;
  std::uint64_t best = step;
  for (std::uint64_t size = 2 * step; size <= std::min(largest, global[0]); size += step) {
    if (global[0] % size == 0 && (takes_largest || cost(size) < cost(best))) best = size;
  }
  return {best, 1, 1};
}

}  // namespace surefoot::engine
