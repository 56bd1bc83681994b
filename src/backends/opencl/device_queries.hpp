#pragma once

#include <CL/cl.h>

#include "hal/device_info.hpp"

namespace surefoot::driver {

/// What the device answers to the queries of its version of OpenCL, and to those of the carried
/// extensions that it claims.
[[nodiscard]] DeviceInfo query_device(cl_platform_id platform, cl_device_id device);

}  // namespace surefoot::driver
