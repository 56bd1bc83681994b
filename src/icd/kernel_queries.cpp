// What a device would make of a launch: its sub-groups, and the local size that it would choose.

#include <CL/cl_ext.h>

#include <cstring>

#include "hal/features.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/kernel.hpp"
#include "icd/range.hpp"

namespace surefoot::icd {
namespace {

Grid one_group_of(const void* sizes, size_t bytes) {
  require(sizes != nullptr && bytes != 0 && bytes <= sizeof(Sizes) && bytes % sizeof(size_t) == 0,
          CL_INVALID_VALUE, "the input is not a local size of 1 to 3 dimensions");
  Grid grid{.dimensions = static_cast<std::uint32_t>(bytes / sizeof(size_t))};
  std::memcpy(grid.global.data(), sizes, bytes);
  grid.local = grid.global;
  return grid;
}

void get_sub_group_info(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info question,
                        size_t input_size, const void* input, size_t capacity, void* value,
                        size_t* size) {
  const auto kernel = checked<Kernel>(handle);
  const DeviceKernel& built = kernel->on(device);
  require(has_sub_groups(built.device().offer.device), CL_INVALID_OPERATION,
          "the device has no sub-groups");
  Query query{.question = question};
  std::size_t numbers = 1;
  switch (question) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      query.launch.grid = one_group_of(input, input_size);
      break;
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      require(input != nullptr && input_size == sizeof(size_t), CL_INVALID_VALUE,
              "the input is not a number of sub-groups");
      std::memcpy(&query.sub_groups, input, input_size);
      numbers = value == nullptr ? 3 : std::clamp<std::size_t>(capacity / sizeof(size_t), 1, 3);
      query.launch.grid.dimensions = numbers;
      break;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      break;
    default:
      refuse_query(question);
  }
  const std::vector<std::uint64_t> answer = built.ask(*kernel->program->context, std::move(query));
  require(answer.size() >= numbers, CL_INVALID_VALUE, "the device does not answer {:#x}", question);
  Answer(capacity, value, size).bytes(std::as_bytes(std::span(answer).first(numbers)));
}

/// For a driver that answers only once it has every argument, images too.
Sizes largest_fitting_row(const DeviceKernel& kernel, const Grid& grid) {
  std::uint64_t row = std::min(kernel.max_group_size(), kernel.limits().group_sides[0]);
  while (row > 1 && grid.global[0] % row != 0) --row;
  return {row, 1, 1};
}

void get_suggested_local_size(cl_command_queue queue_handle, cl_kernel handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global, size_t* suggested) {
  const auto queue = checked<Queue>(queue_handle);
  const auto kernel = checked<Kernel>(handle);
  require(queue->context == kernel->program->context, CL_INVALID_CONTEXT,
          "the kernel is not of the queue's context");
  const DeviceKernel& built = kernel->on(queue->device);
  const Grid grid = checked_range(built.limits(), dimensions, offset, global);
  require(!is_empty(grid), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
  require(suggested != nullptr, CL_INVALID_VALUE, "there is nowhere to put the local size");
  Sizes local = built.info().required_group_size;
  if (local[0] == 0) {
    const auto answer = built.ask(*queue->context,
                                  {.launch = {.arguments = kernel->plain_arguments(), .grid = grid},
                                   .question = Query::suggested_local_size});
    local = answer.size() == local.size() ? Sizes{answer[0], answer[1], answer[2]}
                                          : largest_fitting_row(built, grid);
  }
  std::copy_n(local.begin(), dimensions, suggested);
}

}  // namespace

void add_kernel_queries(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clGetKernelSubGroupInfo, get_sub_group_info);
  SUREFOOT_OFFER(table, clGetKernelSubGroupInfoKHR, get_sub_group_info);
}

ExtensionCall suggested_local_size_call() {
  return SUREFOOT_EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR, get_suggested_local_size);
}

}  // namespace surefoot::icd
