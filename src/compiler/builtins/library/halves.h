#pragma once

#include "numbers.h"

// What vload_half and vstore_half do to each component. Integer arithmetic serves every processor
// and every rounding mode.

float from_half(ushort half_bits) {
  const uint size = half_bits & 0x7fff;
  const uint normal = (size << 13) + (size >= 0x7c00 ? 224U << 23 : 112U << 23);
  const float value = size < 0x400 ? float(int(size)) * 0x1p-24f : from_bits<float>(normal);
  return flip_sign(value, uint(half_bits) << 16);
}

enum class Rounding { nearest, inward, up, down };

template <Rounding rounding, typename T>
ushort half_of(T x) {
  using Word = Bits<T>;
  const Word size = bits_of(x) & ~sign_bit<T>;
  const bool negative = size != bits_of(x);
  const bool outward = rounding == (negative ? Rounding::down : Rounding::up);

  const int exponent = at_least(int(size >> fraction_bits<T>), 1);
  const Word significand = size - (Word(exponent - 1) << fraction_bits<T>);
  const int above_subnormal = exponent - (bias<T> - 14);
  const int dropped = fraction_bits<T> - 10 + at_most(at_least(-above_subnormal, 0), 13);
  const Word dropped_mask = (Word(1) << dropped) - 1;
  const Word carry = rounding == Rounding::nearest
                         ? (dropped_mask >> 1) + (significand >> dropped & 1)
                         : (outward ? dropped_mask : 0);
  const uint rounded =
      (at_least(above_subnormal, 0) << 10) + uint((significand + carry) >> dropped);

  const bool may_overflow = rounding == Rounding::nearest || outward || magnitude(x) == infinity<T>;
  const uint result = x != x ? 0x7e00 : at_most(rounded, may_overflow ? 0x7c00U : 0x7bffU);
  return ushort(result | (negative ? 0x8000 : 0));
}

#define TO_HALF(T, name, rounding)         \
  ushort name(T x) {                       \
    return half_of<Rounding::rounding>(x); \
  }
FOR_REALS(TO_HALF, to_half_rte, nearest)
FOR_REALS(TO_HALF, to_half_rtz, inward)
FOR_REALS(TO_HALF, to_half_rtp, up)
FOR_REALS(TO_HALF, to_half_rtn, down)
