#pragma once

#include <string_view>

// The names under which generated code calls our own host functions. No program can spell them.
namespace surefoot::builtins {

/// Both take (target, source, element size, count, stride). The stride, in elements, is that of the
/// source for a gather and of the target for a scatter.
inline constexpr std::string_view gather_symbol = "surefoot.gather";
inline constexpr std::string_view scatter_symbol = "surefoot.scatter";

inline constexpr std::string_view printf_symbol = "surefoot.printf";

}  // namespace surefoot::builtins
