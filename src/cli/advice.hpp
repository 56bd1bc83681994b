#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/loaders.hpp"
#include "devices/inventory.hpp"

namespace surefoot::cli {

inline constexpr std::string_view no_advice = "Nothing needs doing.";
inline constexpr std::string_view empty_is_harmless =
    "It does no harm: the hardware that it is for is absent, hidden or not enabled.";

/// What to do about one of the inventory's drivers, as lines of raw text. A line that is to be
/// typed or pasted holds nothing else, and is indented.
[[nodiscard]] std::string advice_for(const registry::Driver& driver,
                                     const registry::Inventory& inventory,
                                     const std::vector<Loader>& loaders, const Settings& settings);

}  // namespace surefoot::cli
