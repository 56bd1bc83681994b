#include "backends/cpu/queries.hpp"

#include <CL/cl_ext.h>

#include "backends/cpu/local_size.hpp"

namespace surefoot::engine {

std::vector<std::uint64_t> answer_to(const Query& query, const compiler::Kernel& kernel,
                                     unsigned threads) {
  const Grid& grid = query.launch.grid;
  if (query.question == Query::suggested_local_size) {
    const auto local = choose_local_size(grid.global, threads, kernel.warp_width);
    return {local.begin(), local.end()};
  }
  const KernelInfo& info = kernel.info;
  const std::uint64_t size = info.sub_group_size;
  if (size == 0) return {};
  const auto sub_groups_in = [&](const compiler::Sizes& group) {
    return (group[0] * group[1] * group[2] + size - 1) / size;
  };
  const compiler::Sizes& required = info.required_group_size;
  const std::uint64_t most =
      required[0] != 0 ? sub_groups_in(required) : info.max_group_size / size;
  switch (query.question) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return {size};
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return {sub_groups_in(grid.global)};
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      if (required[0] != 0 && query.sub_groups == most) return {required.begin(), required.end()};
      if (required[0] != 0 || query.sub_groups == 0 || query.sub_groups > most) return {0, 0, 0};
      return {query.sub_groups * size, 1, 1};
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return {most};
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return {kernel.required_sub_groups};
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return {info.attributes.find("intel_reqd_sub_group_size") != std::string::npos ? size : 0};
    default:
      return {};
  }
}

}  // namespace surefoot::engine
