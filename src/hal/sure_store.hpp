#pragma once

#include <cstdint>
#include <vector>

// Stores that a kernel makes whatever its memory holds, as formulas of a launch's grid and values.
namespace surefoot {

struct Term {
  enum class Op : std::uint8_t {
    // These take no operand.
    constant,    ///< `number`.
    argument,    ///< The integer at byte `number` of `parameter`.
    image_side,  ///< Of `parameter`. For this one and those up to `group_id`, `number` is the axis.
    global_id,
    global_size,
    global_offset,
    local_id,
    local_size,
    group_count,
    group_id,
    // These take one, and leave it as it is.
    resized,
    non_negative,  ///< Its bits are about to be read as unsigned.
    // These take two.
    sum,
    difference,
    product,
    quotient,
  };

  Op op = Op::constant;
  /// The kernel's arithmetic is that of whole numbers only if the result fits so many signed bits.
  std::uint8_t bits = 64;
  std::uint32_t parameter = 0;
  std::int64_t number = 0;

  bool operator==(const Term&) const = default;
};

/// In postfix order.
using Formula = std::vector<Term>;

struct SureStore {
  /// In a buffer, the offset of the first byte. In an image, the pixel's coordinates.
  std::vector<Formula> place;
  std::uint32_t bytes = 0;  ///< 0 for a pixel.
  /// Each work-item for which none of these is negative makes the store.
  std::vector<Formula> guards;
};

}  // namespace surefoot
