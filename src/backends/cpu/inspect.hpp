#pragma once

#include <string>
#include <vector>

namespace surefoot::engine {

/// The commands `surefoot-cpu dump`, `pass` and `facts`. Returns the exit status.
int inspect(const std::vector<std::string>& arguments);

}  // namespace surefoot::engine
