#pragma once

#include "hal/device_info.hpp"

namespace surefoot::icd {

/// The cl_version for a number such as 120.
[[nodiscard]] std::uint32_t numeric_version(unsigned version);

/// What programs are told about `device`: its own names, limits and features, as far as Surefoot
/// carries them. The result answers every query of OpenCL 3.0 but CL_DEVICE_PLATFORM, each at its
/// proper size whatever the driver said, and those of the extensions that it lists.
[[nodiscard]] DeviceInfo offered_device(const DeviceInfo& device);

}  // namespace surefoot::icd
