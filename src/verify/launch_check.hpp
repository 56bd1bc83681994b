#pragma once

#include <atomic>
#include <string>

#include "recovery/candidate.hpp"
#include "source/stand_in.hpp"
#include "verify/comparison.hpp"
#include "verify/launch_capture.hpp"

namespace surefoot::verify {

struct CheckResult {
  enum Kind : std::uint8_t { agrees, not_judged, wrong };

  Kind kind = agrees;
  std::string detail;  ///< Why it was not judged, or what is wrong.
};

/// What the engine imitates.
struct CheckedDevice {
  DeviceInfo info;
  DriverMacros macros;
};

/// Decides whether `device` ran a launch correctly. It is wrong only where it differs from the
/// engine and nothing that OpenCL leaves to a device explains that. Blocks until it knows, or until
/// soon after `cancelled` is set.
[[nodiscard]] CheckResult check_launch(const LaunchCapture& capture, const CheckedDevice& device,
                                       const Candidate& engine, const Tolerances& tolerances,
                                       const std::atomic<bool>& cancelled);

}  // namespace surefoot::verify
