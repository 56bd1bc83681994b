#pragma once

#include <string_view>

#include "compiler/builtins/builtins.hpp"

namespace surefoot::builtins {

/// library/, as it was compiled for such a target.
[[nodiscard]] std::string_view library_bitcode(const os::Target& target);

}  // namespace surefoot::builtins
