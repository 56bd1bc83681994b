#pragma once

#include <string>
#include <vector>

namespace surefoot::os {

/// The paths of a directory's entries, sorted. Empty if it cannot be read.
[[nodiscard]] std::vector<std::string> entries_of(const std::string& directory);

}  // namespace surefoot::os
