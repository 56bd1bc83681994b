#pragma once

#include <string_view>

// Build options with which the CPU engine judges a source's portability, for `surefoot check`.
namespace surefoot::strict {

/// Refuses what OpenCL C 1.2 does not allow, though some vendors and otherwise the engine let it
/// through.
inline constexpr std::string_view option = "-surefoot-strict";

/// With `option`, builds as a device would that has neither doubles nor 64-bit atomics.
inline constexpr std::string_view bare_option = "-surefoot-bare";

}  // namespace surefoot::strict
