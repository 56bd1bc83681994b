#pragma once

#include <string>
#include <vector>

#include "platform/target.hpp"

namespace surefoot::engine {

/// The commands `surefoot-cpu dump`, `pass` and `facts`. `--level` chooses among `targets`. Returns
/// the exit status.
int inspect(const std::vector<std::string>& arguments,
            std::span<const os::Target> targets = os::targets());

}  // namespace surefoot::engine
