#pragma once

#include <string>
#include <vector>

#include "devices/inventory.hpp"

namespace surefoot::registry {

/// The libraries that a driver is linked to, directly or not, as they were at one time.
struct Dependencies {
  /// Where they were, and the places that the dynamic linker would have tried before.
  std::vector<std::string> paths;
  std::string stamps;

  /// Reads the files, and loads none. What cannot be read has no dependencies.
  [[nodiscard]] static Dependencies of(const Driver& driver);

  [[nodiscard]] bool have_changed() const;
};

}  // namespace surefoot::registry
