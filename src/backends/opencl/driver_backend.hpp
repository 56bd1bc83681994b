#pragma once

#include <CL/cl.h>

#include <memory>

#include "hal/backend.hpp"
#include "hal/doorbell.hpp"
#include "support/settings.hpp"

namespace surefoot::driver {

struct VendorDevice {
  cl_platform_id platform = nullptr;
  cl_device_id handle = nullptr;
  DeviceInfo info;
};

Result<OwnedContext> open_context(const VendorDevice& device);

/// A backend with one of the driver's in-order queues for each of ours, for use inside a worker. It
/// changes the process's working directory and borrows its stdout, so a process has only one.
/// `context` must outlive it.
[[nodiscard]] std::unique_ptr<Backend> make_backend(const VendorDevice& device, cl_context context,
                                                    const Settings& settings, Doorbell& doorbell);

}  // namespace surefoot::driver
