#pragma once

#include <CL/cl.h>

#include "hal/program.hpp"
#include "support/error.hpp"

namespace surefoot::driver {

/// Describes a new kernel. What the driver does not say is found by setting arguments on trial, so
/// all of them must be set before a launch.
Result<KernelInfo> query_kernel(cl_kernel kernel, cl_device_id device);

}  // namespace surefoot::driver
