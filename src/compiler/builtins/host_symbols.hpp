#pragma once

#include <string_view>

// The names under which generated code calls our own host functions. No program can spell them.
namespace surefoot::builtins {

/// Both take (target, source, element size, count, stride). The stride, in elements, is that of the
/// source for a gather and of the target for a scatter.
inline constexpr std::string_view gather_symbol = "surefoot.gather";
inline constexpr std::string_view scatter_symbol = "surefoot.scatter";

inline constexpr std::string_view printf_symbol = "surefoot.printf";

/// Takes a generic pointer, and returns the number of the address space that it points into.
inline constexpr std::string_view address_space_symbol = "surefoot.address_space";

}  // namespace surefoot::builtins
