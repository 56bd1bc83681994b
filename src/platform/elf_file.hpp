#pragma once

#include <string>

namespace surefoot::os {

/// The processor that a library was built for, if that is not this program's. Empty if it is, or if
/// the file is no library.
[[nodiscard]] std::string foreign_architecture(const std::string& path);

}  // namespace surefoot::os
