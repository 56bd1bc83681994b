#pragma once

#include <array>
#include <cstdint>

#include "hal/device_info.hpp"
#include "support/settings.hpp"

// What the CPU engine offers. It lies below the process boundary so that listing the engine starts
// no worker.
namespace surefoot {

/// At least those of any GPU, so that the engine can take over from it.
inline constexpr std::uint64_t engine_max_group_size = 8192;
inline constexpr std::uint64_t engine_local_memory = std::uint64_t{512} << 10;

/// For all of a program's variables. Code reaches them with offsets of 32 bits.
inline constexpr std::uint64_t engine_variable_memory = std::uint64_t{1} << 30;

/// The sizes that a kernel may require of its sub-groups, and the size for one that does not.
inline constexpr std::array<std::size_t, 5> engine_sub_group_sizes{4, 8, 16, 32, 64};
inline constexpr unsigned engine_sub_group_size = 16;

/// Answers the device queries of OpenCL 3.1, but for those that the ICD answers alike for every
/// device, or works out from the list of features.
[[nodiscard]] DeviceInfo engine_device(const Settings& settings);

}  // namespace surefoot
