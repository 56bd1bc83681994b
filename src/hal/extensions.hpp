#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hal/device_info.hpp"

// Which of a driver's extensions work from another process. docs/opencl.md lists them.
namespace surefoot {

/// Whether an extension or a feature of OpenCL C works through Surefoot. An extension that is not
/// known may add calls, so it does not.
[[nodiscard]] bool is_carried(std::string_view name);

/// What the device claims, and kernels must not count on, since the host cannot make its objects.
[[nodiscard]] std::vector<std::string> withheld_macros(const DeviceInfo& device);

/// The device queries of the carried extensions that the device claims.
[[nodiscard]] std::vector<std::uint32_t> extension_queries(const DeviceInfo& device);

}  // namespace surefoot
