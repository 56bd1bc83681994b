#pragma once

#include <vector>

#include "devices/inventory.hpp"

namespace surefoot::registry {

/// `listed` without the GPUs that belong to this machine's other ranks. Only those of the best kind
/// are dealt out, since half of a discrete GPU beats all of an integrated one. With fewer GPUs than
/// ranks, ranks take them in turn. If the launcher shows a rank just its own, it keeps them all.
[[nodiscard]] std::vector<Device> share_of_this_rank(std::vector<Device> listed);

}  // namespace surefoot::registry
