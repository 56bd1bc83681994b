#pragma once

#include <cstddef>

namespace surefoot::builtins {

/// Where the groups of one thread keep their local and private memory. All address spaces are one
/// on the host, so this is how `to_global` and its like tell them apart.
struct GroupMemory {
  const std::byte* locals = nullptr;
  const std::byte* records = nullptr;  ///< Local memory ends here, and private memory starts.
  const std::byte* end = nullptr;
  const void* stack_top = nullptr;  ///< Above the frames of all kernels.
};

/// Must be set before the thread runs a kernel.
inline thread_local GroupMemory current_group_memory;

/// The number that Clang gives the address space in which `pointer` lies.
[[nodiscard]] unsigned address_space_of(const std::byte* pointer);

}  // namespace surefoot::builtins
