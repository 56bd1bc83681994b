#pragma once

#include <vector>

#include "fleet/fleet.hpp"

namespace surefoot::fleet {

/// Every driver that is registered or well known. Those left with the status `ok` are to be probed.
/// No library is opened.
[[nodiscard]] std::vector<Driver> discover(const Settings& settings);

}  // namespace surefoot::fleet
