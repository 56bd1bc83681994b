#pragma once

#include <CL/cl.h>

#include "backends/opencl/driver_backend.hpp"
#include "hal/command.hpp"
#include "support/error.hpp"

namespace surefoot::driver {

/// Describes a new kernel. What the driver does not say is found by setting arguments on trial, so
/// all of them must be set before a launch.
Result<KernelInfo> query_kernel(cl_kernel kernel, const VendorDevice& vendor);

/// The answers to a `Query`. They are empty if the driver will not say.
[[nodiscard]] std::vector<std::uint64_t> ask_about(cl_kernel kernel, cl_device_id device,
                                                   const Query& query);
[[nodiscard]] std::vector<std::uint64_t> suggested_local_size(cl_kernel kernel,
                                                              cl_platform_id platform,
                                                              cl_command_queue queue,
                                                              const Grid& grid);

}  // namespace surefoot::driver
