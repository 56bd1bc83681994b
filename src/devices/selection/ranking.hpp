#pragma once

#include "devices/inventory.hpp"

namespace surefoot::registry {

/// A rough measure of speed, to compare devices of one kind by: arithmetic lanes times the clock.
/// It is halved for a device that drives a display, which long kernels would freeze.
[[nodiscard]] double speed_score(const Device& device);

[[nodiscard]] bool ranks_above(const Device& one, const Device& other);

}  // namespace surefoot::registry
