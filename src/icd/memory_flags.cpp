#include "icd/memory_flags.hpp"

#include <bit>

#include "icd/refusal.hpp"

namespace surefoot::icd {

void require_valid_flags(cl_mem_flags flags, cl_mem_flags allowed) {
  require((flags & ~allowed) == 0, CL_INVALID_VALUE, "flags {:#x} are not allowed here",
          flags & ~allowed);
  const bool used_in_place = (flags & CL_MEM_USE_HOST_PTR) != 0;
  require(std::popcount(flags & kernel_access) <= 1 && std::popcount(flags & host_access) <= 1 &&
              (!used_in_place || (flags & placement) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE, "flags {:#x} contradict each other", flags);
}

cl_mem_flags inherited_flags(cl_mem_flags asked, cl_mem_flags parent) {
  require_valid_flags(asked, kernel_access | host_access);
  cl_mem_flags flags = asked | (parent & placement);
  for (const cl_mem_flags group : {kernel_access, host_access}) {
    const cl_mem_flags own = asked & group;
    const cl_mem_flags inherited = parent & group;
    if (own == 0) flags |= inherited;
    require(own == 0 || own == inherited || own == CL_MEM_HOST_NO_ACCESS || inherited == 0 ||
                inherited == CL_MEM_READ_WRITE,
            CL_INVALID_VALUE, "flags {:#x} allow more than the parent's {:#x}", asked, parent);
  }
  return flags;
}

}  // namespace surefoot::icd
