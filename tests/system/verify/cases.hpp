#pragma once

#include <span>

namespace surefoot::testing {

/// A kernel on which healthy devices may differ. It has the arguments `x` (floats between 0 and 1),
/// `n` (integers below 1000), `out` (zeros) and `mode` (0), and `i` is its global id.
struct Case {
  const char* name;
  /// A part of the reason for which an `out` that is left as zeros cannot be judged. Empty if it
  /// can be.
  const char* excuse;
  const char* out_type;
  const char* body;
  const char* preamble = "";
  const char* options = "";
  bool sets_local_size = true;
};

inline constexpr unsigned item_count = 4096;
inline constexpr unsigned group_size = 64;

[[nodiscard]] std::span<const Case> cases();

}  // namespace surefoot::testing
