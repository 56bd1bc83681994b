#pragma once

#include <string>

#include "fleet/fleet.hpp"

namespace surefoot::cli {

/// What to do about one of the fleet's drivers, as lines of raw text. A line that is to be typed
/// or pasted holds nothing else, and is indented.
[[nodiscard]] std::string advice_for(const fleet::Driver& driver, const fleet::Fleet& fleet,
                                     const Settings& settings);

}  // namespace surefoot::cli
