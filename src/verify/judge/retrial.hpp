#pragma once

#include "verify/judge/judge.hpp"

namespace surefoot::verify {

/// What a fresh worker on the same device makes of a launch that the device got wrong.
enum class Retrial : std::uint8_t {
  right,  ///< So the fault was not in the kernel's code, and may pass.
  right_if_unoptimised,
  wrong,  ///< Or it gave no result.
};

/// `judge` has found the launch wrong. `device` has been begun.
[[nodiscard]] Retrial try_again(const LaunchCapture& capture, const Judge& judge, Session& device);

}  // namespace surefoot::verify
