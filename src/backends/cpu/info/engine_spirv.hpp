#pragma once

#include "hal/device_info.hpp"

namespace surefoot {

/// Adds the versions, extensions and capabilities of SPIR-V that the engine builds.
void describe_spirv(DeviceInfo& device);

}  // namespace surefoot
