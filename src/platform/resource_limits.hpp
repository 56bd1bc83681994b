#pragma once

#include <cstdint>
#include <limits>
#include <string>

// The limits that a shell or a batch scheduler puts on this process.
namespace surefoot::os {

inline constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

/// In bytes (ulimit -v).
[[nodiscard]] std::uint64_t address_space_limit();

/// In bytes (ulimit -f). Passing it raises SIGXFSZ, so ask before a file grows.
[[nodiscard]] std::uint64_t file_size_limit();

/// How many memory mappings a process may have (vm.max_map_count).
[[nodiscard]] std::uint64_t mapping_count_limit();

/// Names the limit that most likely made a system call fail with this `errno`, as a remark to
/// append to a message: " (ulimit -n allows 64 open files)". Empty if none did.
[[nodiscard]] std::string limit_behind(int error);

}  // namespace surefoot::os
