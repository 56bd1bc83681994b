#pragma once

#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/settings.hpp"

namespace surefoot::cli {

/// A directory, with a slash at its end, whose .icd files name just these libraries. It is made in
/// the cache or, failing that, in a temporary directory, and stays for later runs to share.
Result<std::string> vendors_directory(const std::vector<std::string>& libraries,
                                      const Settings& settings);

}  // namespace surefoot::cli
