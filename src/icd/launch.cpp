// clEnqueueNDRangeKernel and clEnqueueTask.

#include "icd/dispatch.hpp"
#include "icd/kernel.hpp"
#include "icd/range.hpp"
#include "icd/request.hpp"

namespace surefoot::icd {
namespace {

Sizes checked_group(const DeviceKernel& kernel, const Grid& grid, const size_t* local) {
  Sizes group{1, 1, 1};
  for (cl_uint axis = 0; axis < grid.dimensions; ++axis) {
    const std::uint64_t side = group[axis] = local[axis];
    require(side <= kernel.limits().group_sides[axis], CL_INVALID_WORK_ITEM_SIZE,
            "the local size in dimension {} is {}, and the device allows {}", axis, side,
            kernel.limits().group_sides[axis]);
    require(side != 0 && (grid.global[axis] % side == 0 || kernel.allows_non_uniform_groups()),
            CL_INVALID_WORK_GROUP_SIZE, "the local size {} does not divide the global size {}",
            side, grid.global[axis]);
  }
  // Either limit may be understated. NVIDIA reports 256 for kernels that it launches at 1024, and
  // AMD 256 for devices that give 1024 to a kernel that asks.
  const std::uint64_t most = std::max(kernel.limits().group_size, kernel.info().max_group_size);
  require(*volume(group) <= most, CL_INVALID_WORK_GROUP_SIZE,
          "a group of {} is more than the {} that the device allows", *volume(group), most);
  return group;
}

/// A driver may launch what its own figures forbid, as rusticl does, so it is asked. Sizes that no
/// device has are kept from it, since they overflow its sums.
void require_possible_local_memory(const DeviceKernel& kernel, std::uint64_t needed) {
  constexpr std::uint64_t more_than_any_device_has = std::uint64_t{1} << 30;
  const std::uint64_t stated = kernel.limits().local_memory;
  const bool is_engine = kernel.device().offer.device.shares_host_memory;
  require(needed <= stated || (!is_engine && needed < more_than_any_device_has),
          CL_OUT_OF_RESOURCES, "{} needs {} bytes of local memory, and the device has {}",
          kernel.info().name, needed, stated);
}

void launch(Request request, cl_command_type type, cl_kernel handle, cl_uint dimensions,
            const size_t* offset, const size_t* global, const size_t* local) {
  const auto kernel = checked<Kernel>(handle);
  request.require_same_context(*kernel->program->context, "the kernel");
  const DeviceKernel& built = kernel->on(request.device());
  Grid grid = checked_range(built.limits(), dimensions, offset, global);
  if (is_empty(grid)) {
    request.submit(type);
    return;
  }
  const Sizes& required = built.info().required_group_size;
  if (local == nullptr && required[0] != 0) local = required.data();
  if (local != nullptr) grid.local = checked_group(built, grid, local);
  require(required[0] == 0 || grid.local == required, CL_INVALID_WORK_GROUP_SIZE,
          "{} requires a local size of {} x {} x {}", built.info().name, required[0], required[1],
          required[2]);
  const std::uint64_t bytes = kernel->prepare_launch(grid, request);
  require_possible_local_memory(built, bytes);
  const std::uint64_t items = grid.local ? *volume(*grid.local) : 0;
  Executable::Accepted& accepted = built.largest_accepted_group();
  const bool doubts_items = items > accepted.items && items > built.max_group_size();
  const bool doubts_bytes = bytes > accepted.local_memory && bytes > built.limits().local_memory;
  request.operation.refusable = doubts_items || doubts_bytes;
  if (!request.submit(type)) return;  // A refusal may still be on its way.
  if (doubts_items) accepted.items = items;
  if (doubts_bytes) accepted.local_memory = bytes;
}

void enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* local, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  launch(Request(queue, waits, wait_list, event), CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions,
         offset, global, local);
}

void enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                  const cl_event* wait_list, cl_event* event) {
  const size_t one = 1;
  launch(Request(queue, waits, wait_list, event), CL_COMMAND_TASK, kernel, 1, nullptr, &one, &one);
}

}  // namespace

void add_launch_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clEnqueueNDRangeKernel, enqueue_range);
  SUREFOOT_OFFER(table, clEnqueueTask, enqueue_task);
}

}  // namespace surefoot::icd
