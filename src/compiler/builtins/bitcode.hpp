#pragma once

#include <string_view>

#include "compiler/builtins/builtins.hpp"

namespace surefoot::builtins {

/// library/, as it was compiled for processors with these features.
[[nodiscard]] std::string_view library_bitcode(const Features& features);

}  // namespace surefoot::builtins
