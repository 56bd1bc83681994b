#pragma once

#include "numbers.h"

template <typename T>
using Unsigned = __make_unsigned(T);
template <typename T>
constexpr bool is_signed = T(-1) < T(0);
template <typename T>
constexpr int width = 8 * sizeof(T);
template <typename T>
constexpr T highest = T(Unsigned<T>(-1) >> is_signed<T>);
template <typename T>
constexpr T lowest = T(~highest<T>);

/// A type that holds the product of two T's, which are narrower than long.
template <typename T>
auto widened(T x) {
  if constexpr (sizeof(T) < 4 && is_signed<T>) {
    return int(x);
  } else if constexpr (sizeof(T) < 4) {
    return uint(x);
  } else if constexpr (is_signed<T>) {
    return long(x);
  } else {
    return ulong(x);
  }
}

template <typename T, typename Wider>
T saturated(Wider x) {
  return T(at_most(at_least(x, Wider(lowest<T>)), Wider(highest<T>)));
}

template <typename T>
T saturating_sum(T x, T y) {
  if constexpr (sizeof(T) < 4) return saturated<T>(x + y);
  return __builtin_elementwise_add_sat(x, y);
}

template <typename T>
T saturating_difference(T x, T y) {
  if constexpr (sizeof(T) < 4) return saturated<T>(x - y);
  return __builtin_elementwise_sub_sat(x, y);
}

/// For 64 bits this multiplies halves, which vector instructions can do.
template <typename T>
T high_product(T x, T y) {
  if constexpr (sizeof(T) < 8) {
    return T(widened(x) * widened(y) >> width<T>);
  } else {
    const ulong x0 = uint(x), x1 = ulong(x) >> 32, y0 = uint(y), y1 = ulong(y) >> 32;
    const ulong middle = x1 * y0 + (x0 * y0 >> 32);
    const ulong high = x1 * y1 + (middle >> 32) + ((x0 * y1 + uint(middle)) >> 32);
    return T(high - (x < 0 ? ulong(y) : 0) - (y < 0 ? ulong(x) : 0));
  }
}

template <typename T>
T saturating_multiply_add(T x, T y, T z) {
  if constexpr (sizeof(T) < 8) {
    return saturated<T>(widened(x) * widened(y) + widened(z));
  } else {
    const ulong low = ulong(x) * ulong(y) + ulong(z);
    const T high = high_product(x, y) + T(low < ulong(z)) - T(z < 0);
    const bool fits = high == (T(low) < 0 ? T(-1) : T(0));
    return fits ? T(low) : (high < 0 ? lowest<T> : highest<T>);
  }
}

template <typename T>
T rotated(T x, T count) {
  const Unsigned<T> bits = x, left = count & (width<T> - 1), right = -left & (width<T> - 1);
  return T(bits << left | bits >> right);
}

template <typename T>
Unsigned<T> gap(T x, T y) {
  return Unsigned<T>(at_least(x, y)) - Unsigned<T>(at_most(x, y));
}

#define INTEGER_FUNCTIONS(Type)                                             \
  Unsigned<Type> abs(Type x) {                                              \
    return gap(x, Type(0));                                                 \
  }                                                                         \
  Unsigned<Type> abs_diff(Type x, Type y) {                                 \
    return gap(x, y);                                                       \
  }                                                                         \
  BUILTIN_2(Type, add_sat, saturating_sum(x, y))                            \
  BUILTIN_2(Type, sub_sat, saturating_difference(x, y))                     \
  BUILTIN_2(Type, hadd, (x & y) + ((x ^ y) >> 1))                           \
  BUILTIN_2(Type, rhadd, (x | y) - ((x ^ y) >> 1))                          \
  BUILTIN_2(Type, max, at_least(x, y))                                      \
  BUILTIN_2(Type, min, at_most(x, y))                                       \
  BUILTIN_3(Type, clamp, at_most(at_least(x, y), z))                        \
  BUILTIN_1(Type, clz, __builtin_clzg(Unsigned<T>(x), width<T>))            \
  BUILTIN_1(Type, ctz, __builtin_ctzg(Unsigned<T>(x), width<T>))            \
  BUILTIN_1(Type, popcount, __builtin_popcountg(Unsigned<T>(x)))            \
  BUILTIN_2(Type, mul_hi, high_product(x, y))                               \
  BUILTIN_3(Type, mad_hi, Unsigned<T>(high_product(x, y)) + Unsigned<T>(z)) \
  BUILTIN_3(Type, mad_sat, saturating_multiply_add(x, y, z))                \
  BUILTIN_2(Type, rotate, rotated(x, y))

INTEGER_FUNCTIONS(char)
INTEGER_FUNCTIONS(uchar)
INTEGER_FUNCTIONS(short)
INTEGER_FUNCTIONS(ushort)
INTEGER_FUNCTIONS(int)
INTEGER_FUNCTIONS(uint)
INTEGER_FUNCTIONS(long)
INTEGER_FUNCTIONS(ulong)

#define UPSAMPLE(Result, T)                                  \
  Result upsample(T high, Unsigned<T> low) {                 \
    return Result(Unsigned<Result>(high) << width<T> | low); \
  }

UPSAMPLE(short, char)
UPSAMPLE(ushort, uchar)
UPSAMPLE(int, short)
UPSAMPLE(uint, ushort)
UPSAMPLE(long, int)
UPSAMPLE(ulong, uint)

// Operands beyond 24 bits are left to the implementation: here they are multiplied in full.
BUILTIN_2(int, mul24, uint(x) * uint(y))
BUILTIN_2(uint, mul24, uint(x) * uint(y))
BUILTIN_3(int, mad24, uint(x) * uint(y) + uint(z))
BUILTIN_3(uint, mad24, uint(x) * uint(y) + z)
