#pragma once

#include <string>
#include <vector>

#include "devices/inventory.hpp"

// Faults that struck a device in the middle of a run, and that another worker recovered from.
namespace surefoot::registry {

/// Notes one, for `surefoot doctor` and for the ranking. `slept` is whether the machine was
/// suspended during the run. Safe from any thread; a failure is only logged.
void record_incident(const Device& device, const Error& cause, const std::string& destination,
                     bool slept, const Settings& settings);

/// Those of the last week, for all devices, oldest first. `store` is the `store_directory`.
[[nodiscard]] std::vector<Incident> read_incidents(const std::string& store, Time now);

/// Whether three that count fell within a day, the last of them less than a day ago.
[[nodiscard]] bool should_rank_last(const std::vector<Incident>& of_one_device, Time now);

}  // namespace surefoot::registry
