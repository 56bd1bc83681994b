#pragma once

#include <array>
#include <optional>

#include "hal/command.hpp"
#include "icd/device.hpp"

namespace surefoot::icd {

using Sizes = std::array<std::uint64_t, 3>;

/// The product of `sizes`, or nothing if it wraps.
[[nodiscard]] std::optional<std::uint64_t> volume(const Sizes& sizes);

/// Refuses a range that the device cannot index. Without `global` it is empty.
Grid checked_range(const Limits& limits, cl_uint dimensions, const size_t* offset,
                   const size_t* global);

[[nodiscard]] inline bool is_empty(const Grid& grid) {
  return grid.global[0] == 0 || grid.global[1] == 0 || grid.global[2] == 0;
}

}  // namespace surefoot::icd
