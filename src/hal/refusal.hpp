#pragma once

#include <CL/cl.h>

// The statuses with which a driver may say that a command asks for more than its device has.
namespace surefoot {

[[nodiscard]] constexpr bool refuses_the_grid(int status) {
  return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
         status == CL_INVALID_GLOBAL_WORK_SIZE;
}

[[nodiscard]] constexpr bool refuses_a_buffer(int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE ||
         status == CL_INVALID_IMAGE_SIZE;
}

/// Two of these are also what a device says that is lost.
[[nodiscard]] constexpr bool may_mean_no_memory(int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

[[nodiscard]] constexpr bool may_be_a_refusal(int status) {
  return refuses_the_grid(status) || refuses_a_buffer(status) || may_mean_no_memory(status);
}

}  // namespace surefoot
