#pragma once

#include "hal/device_info.hpp"

namespace surefoot::icd {

/// What programs are told about `device`: its own names and limits, within OpenCL 1.2 without
/// images. The result answers every query of that version but CL_DEVICE_PLATFORM, each at its
/// proper size whatever the driver said, and those of the extensions that it lists.
[[nodiscard]] DeviceInfo offered_device(const DeviceInfo& device);

}  // namespace surefoot::icd
