#pragma once

#include <memory>
#include <vector>

#include "fleet/fleet.hpp"

namespace surefoot {

/// The backend for a new context on the first device of `chain`, which is a `failover_chain`.
Result<std::unique_ptr<Backend>> open_protected(const std::vector<fleet::Device>& chain,
                                                const Settings& settings);

}  // namespace surefoot
