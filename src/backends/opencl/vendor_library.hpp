#pragma once

#include <memory>
#include <string>

#include "ipc/serve.hpp"

namespace surefoot::driver {

/// Loads an OpenCL driver into this process for good. Its devices are those of all its platforms.
/// An ICD loader, and Surefoot's own ICD, are refused: either would bring in other drivers.
Result<std::unique_ptr<DeviceSource>> load_vendor_library(const std::string& name);

}  // namespace surefoot::driver
