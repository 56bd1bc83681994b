#pragma once

#include <string_view>

#include "devices/inventory.hpp"
#include "support/settings.hpp"

// What the library knows and remembers of the process that it is in.
namespace surefoot::v1::detail {

/// The user's settings as they are now, under what the program has asked for. `device` replaces
/// that setting unless it is empty. This also applies the log level.
[[nodiscard]] Settings current_settings(std::string_view device = {});

/// Takes an inventory, and warns of each faulty driver once in a process.
[[nodiscard]] registry::Inventory inventory_with_warnings(const Settings& settings,
                                                          registry::Scope scope);

}  // namespace surefoot::v1::detail
