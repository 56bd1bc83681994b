#pragma once

#include <vector>

#include "cli/cause.hpp"
#include "devices/inventory.hpp"

namespace surefoot::cli {

/// The GPUs' device files that this user may not open, and the GPUs that no driver serves.
[[nodiscard]] std::vector<Cause> machine_causes(const registry::Inventory& inventory);

/// The device files that this user may not open, of those that the driver may need.
[[nodiscard]] std::vector<Cause> permissions_lacking_for(const registry::Driver& driver);

/// The variables that are set and can keep devices from the driver.
[[nodiscard]] std::vector<Cause> variables_hiding_from(const registry::Driver& driver);

}  // namespace surefoot::cli
