#pragma once

#include <cstdint>

#include "hal/device_info.hpp"
#include "support/settings.hpp"

// What the CPU engine offers. It lies below the process boundary so that listing the engine starts
// no worker.
namespace surefoot {

/// At least those of any GPU, so that the engine can take over from it.
inline constexpr std::uint64_t engine_max_group_size = 8192;
inline constexpr std::uint64_t engine_local_memory = std::uint64_t{512} << 10;

/// Answers the device queries of OpenCL 3.0, but for those that the ICD answers alike for every
/// device, or works out from the list of features.
[[nodiscard]] DeviceInfo engine_device(const Settings& settings);

}  // namespace surefoot
