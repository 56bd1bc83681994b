#pragma once

#include <string>

#include "hal/device_info.hpp"
#include "hal/program.hpp"

namespace surefoot {

enum class GpuVendor : std::uint8_t { other, nvidia, amd };

/// By any of the names and numbers from which a program might tell. `other` for a CPU.
[[nodiscard]] GpuVendor gpu_vendor_of(const DeviceInfo& device);

/// How many neighbouring work-items the device runs in lock step, or 0 if programs cannot know.
[[nodiscard]] std::uint32_t warp_width_of(const DeviceInfo& device);

/// What the device's driver most likely makes of a name under `switches`, for when it cannot be
/// asked. A macro that is defined and has no value is one that the stand-in's compiler has too.
[[nodiscard]] PredefinedMacro guess_macro(const DeviceInfo& device, const std::string& name,
                                          const std::string& switches);

}  // namespace surefoot
