#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/inventory.hpp"

namespace surefoot::registry {

inline constexpr const char* system_vendors = "/etc/OpenCL/vendors";

/// The `source` of a well-known driver that nothing registers.
inline constexpr const char* unregistered = "unregistered";

[[nodiscard]] bool same_library(const Driver& one, const Driver& other);

/// Every driver that is registered or well known. Those left with the status `ok` are to be probed.
/// No library is opened.
[[nodiscard]] std::vector<Driver> discover(const Settings& settings);

/// A part for the `skip_drivers` setting that hides `driver`, which is one of `drivers`, and no
/// other library. It is printable, and no option. There is none if the driver's names do not allow
/// one.
[[nodiscard]] std::optional<std::string> part_that_skips(const Driver& driver,
                                                         const std::vector<Driver>& drivers);

}  // namespace surefoot::registry
