#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "hal/backend.hpp"
#include "support/settings.hpp"

namespace surefoot::driver {

struct VendorDevice {
  cl_platform_id platform = nullptr;
  cl_device_id handle = nullptr;
  DeviceInfo info;
};

/// A backend over one in-order OpenCL queue. It changes the process's working directory and
/// borrows its stdout, so a process has only one. See DeviceSource::open for `staging`.
Result<std::unique_ptr<Backend>> open_backend(const VendorDevice& device, const Settings& settings,
                                              std::span<std::byte> staging);

}  // namespace surefoot::driver
