#pragma once

#include <functional>
#include <vector>

#include "fleet/fleet.hpp"

namespace surefoot::fleet {

/// What a probe found. Devices that failed the self-test are in neither list.
struct Findings {
  Verdict verdict;
  std::vector<Device> healthy;
  std::vector<Device> untested;
};

/// Whether a device is worth a self-test. Called from any thread.
using DeviceFilter = std::function<bool(const Device&)>;

/// Probes the drivers whose status is `ok`, side by side, each device in a worker of its own.
/// The findings are in the order of `drivers`; the others keep the verdict that they have.
[[nodiscard]] std::vector<Findings> probe_all(const std::vector<Driver>& drivers,
                                              const DeviceFilter& wanted, const Settings& settings);

}  // namespace surefoot::fleet
