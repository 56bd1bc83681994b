#pragma once

#include <cstdint>

#include "hal/program_facts.hpp"
#include "recovery/journal/observation.hpp"

// Whether two runs computed the same, within what rounding explains.
namespace surefoot {

struct Difference {
  std::uint64_t values = 0;  ///< How many were compared,
  std::uint64_t apart = 0;   ///< how many of those are further apart than rounding explains,
  std::uint64_t far = 0;     ///< and how many by over 1%, and over 1 for integers.
  /// How many floats or doubles differ in more than their last digits, though they may not be
  /// apart.
  std::uint64_t drifted = 0;
};

/// Compares equally many bytes, which start at an element's start. Integers must be equal. Floats
/// may differ by a small share of their own magnitude, or of their neighbours'. Where the type is
/// not known, only bytes that look like ordinary floats or doubles count as such.
[[nodiscard]] Difference compare_values(ByteView seen, ByteView replayed, ElementType element);

/// Whether both hold the parts of one sum of floats, shared out in two ways. That is what groups
/// leave when they take their work from a list that atomics made. The same values in another order
/// are a list themselves, and do not count.
[[nodiscard]] bool are_parts_of_one_sum(ByteView seen, ByteView replayed, ElementType element);

}  // namespace surefoot
