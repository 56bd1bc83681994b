#pragma once

#include <CL/cl.h>

namespace surefoot::icd {

inline constexpr cl_mem_flags kernel_access =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags host_access =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags placement =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Refuses flags that are not allowed, or that contradict each other, with CL_INVALID_VALUE.
void require_valid_flags(cl_mem_flags flags, cl_mem_flags allowed);

/// The flags of a sub-buffer or an image that lies over another object. It may narrow its parent's
/// access, and inherits what it does not mention.
[[nodiscard]] cl_mem_flags inherited_flags(cl_mem_flags asked, cl_mem_flags parent);

}  // namespace surefoot::icd
