#pragma once

#include <vector>

#include "cli/cause.hpp"
#include "devices/inventory.hpp"

namespace surefoot::cli {

/// Why the GPU of a system on a chip, such as a Mali, is not among the devices.
[[nodiscard]] std::vector<Cause> unserved_soc_gpus(const registry::Inventory& inventory);

}  // namespace surefoot::cli
