#pragma once

#include <string>
#include <vector>

#include "hal/features.hpp"
#include "hal/program.hpp"

namespace surefoot {

/// The macros of the features that a self-test can take away, for those not in `features`.
[[nodiscard]] std::vector<std::string> macros_absent_from(const Features& features);

/// The unit's text, made to ask for other macros than these, which nothing defines. Those that its
/// options set are left alone. #undef would not do: Clang then drops a feature's built-ins, and
/// silently takes the float one for a double.
[[nodiscard]] std::string with_macros_unseen(const SourceUnit& unit,
                                             std::vector<std::string> macros);

}  // namespace surefoot
