#pragma once

#include <cstdint>
#include <string>

namespace surefoot::os {

/// The cores that this process may run on, given its affinity and cgroup quota.
[[nodiscard]] unsigned allowed_cores();

/// Those that it should keep busy: its share, if it is one of several ranks. At least 1.
[[nodiscard]] unsigned usable_cores();

/// The bytes of memory that this process may use, given its cgroup's limit.
[[nodiscard]] std::uint64_t usable_memory();

/// How many more bytes it could take now, without pushing anything but caches out of memory.
[[nodiscard]] std::uint64_t available_memory();

struct Processor {
  std::string name;
  unsigned clock_mhz = 0;
  unsigned cache_line = 0;
  std::uint64_t cache_size = 0;  ///< Of the last level.
};

[[nodiscard]] Processor processor();

}  // namespace surefoot::os
