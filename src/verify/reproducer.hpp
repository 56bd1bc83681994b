#pragma once

#include <string>

#include "verify/judge/judge.hpp"

namespace surefoot::verify {

/// Writes a new folder under `directory`, which only the user can read, and gives its path. It has
/// a C program that needs only OpenCL, the launch's source and inputs, and the numbers that
/// `judge` found wrong.
Result<std::string> write_reproducer(const std::string& directory, const LaunchCapture& capture,
                                     const Judge& judge, const DeviceInfo& device,
                                     const std::string& finding);

}  // namespace surefoot::verify
