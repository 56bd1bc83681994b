#pragma once

#include "powers.h"

// The maths functions that have one right answer, and the common functions.

REAL_1(fabs, magnitude(x))
REAL_1(ceil, __builtin_elementwise_ceil(x))
REAL_1(floor, __builtin_elementwise_floor(x))
REAL_1(trunc, __builtin_elementwise_trunc(x))
REAL_1(rint, __builtin_elementwise_rint(x))
REAL_1(round, trunc(x + with_sign_of(from_bits<T>(bits_of(T(0.5)) - 1), x)))
REAL_2(copysign, with_sign_of(x, y))
REAL_2(fmax, __builtin_elementwise_max(x, y))
REAL_2(fmin, __builtin_elementwise_min(x, y))
REAL_2(fdim, x <= y ? T(0) : x - y)
REAL_2(maxmag, either(fabs(x) > fabs(y), x, either(fabs(y) > fabs(x), y, fmax(x, y))))
REAL_2(minmag, either(fabs(x) < fabs(y), x, either(fabs(y) < fabs(x), y, fmin(x, y))))
REAL_3(fma, __builtin_elementwise_fma(x, y, z))
REAL_3(mad, multiply_add(x, y, z))

// These two exist only with the prefixes half_ and native_.
REAL_2(divide, x / y)
REAL_1(recip, 1 / x)

REAL_2(max, at_least(x, y))
REAL_2(min, at_most(x, y))
REAL_3(clamp, fmin(fmax(x, y), z))
REAL_1(degrees, T(180 / pi<double>) * x)
REAL_1(radians, T(pi<double> / 180) * x)
REAL_3(mix, multiply_add(y - x, z, x))
REAL_2(step, y < x ? T(0) : T(1))
REAL_1(sign, x != x ? T(0) : with_sign_of(x == 0 ? T(0) : T(1), x))

template <typename T>
T smooth_step(T low, T high, T x) {
  const T t = clamp((x - low) / (high - low), T(0), T(1));
  return t * t * multiply_add(t, T(-2), T(3));
}

REAL_3(smoothstep, smooth_step(x, y, z))

float nan(uint code) {
  return from_bits<float>(bits_of(not_a_number<float>) | (code & fraction_mask<float>));
}

double nan(ulong code) {
  return from_bits<double>(bits_of(not_a_number<double>) | (code & fraction_mask<double>));
}

template <typename T>
T next_after(T x, T y) {
  const T from = x == 0 ? with_sign_of(T(0), y) : x;
  const bool outward = (x == 0) || ((x < y) == (x > 0));
  const T next = from_bits<T>(outward ? bits_of(from) + 1 : bits_of(from) - 1);
  return (x != x) || (y != y) ? x + y : (x == y ? y : next);
}

REAL_2(nextafter, next_after(x, y))

template <typename T>
bool has_exponent(T x) {
  return (x != 0) && (magnitude(x) < infinity<T>);
}

template <typename T>
T split_exponent(T x, __private int* exponent) {
  const bool tiny = magnitude(x) < smallest_normal<T>;
  const Bits<T> bits = bits_of(x * (tiny ? T(0x1p64) : T(1)));
  const int biased = int((bits & ~sign_bit<T>) >> fraction_bits<T>);
  *exponent = has_exponent(x) ? biased - (bias<T> - 1) - (tiny ? 64 : 0) : 0;
  const T fraction = from_bits<T>((bits & (sign_bit<T> | fraction_mask<T>)) | bits_of(T(0.5)));
  return has_exponent(x) ? fraction : x;
}

template <typename T>
int exponent_of(T x) {
  int exponent;
  split_exponent(x, &exponent);
  return has_exponent(x) ? exponent - 1 : (x == 0 ? -__INT_MAX__ - 1 : __INT_MAX__);
}

template <typename T>
T times_power_of_two(T x, int n) {
  int exponent;
  const T fraction = split_exponent(x, &exponent);
  constexpr int reach = bias<T> + fraction_bits<T> + 2;
  const int wanted = exponent + at_most(at_least(n, -2 * reach), 2 * reach);
  const int total = at_most(at_least(wanted, -reach), reach);
  return fraction * power_of_two<T>(total >> 1) * power_of_two<T>(total - (total >> 1));
}

#define ILOGB(T, name)     \
  int name(T x) {          \
    return exponent_of(x); \
  }
FOR_REALS(ILOGB, ilogb)
REAL_1(logb, has_exponent(x) ? T(exponent_of(x)) : (x == 0 ? -infinity<T> : magnitude(x)))
FOR_REALS(WITH_INT, ldexp, times_power_of_two)

template <typename T>
T split_towards_zero(T x, __private T* whole) {
  *whole = trunc(x);
  return with_sign_of(magnitude(x) == infinity<T> ? T(0) : x - *whole, x);
}

template <typename T>
T split_downwards(T x, __private T* whole) {
  *whole = floor(x);
  const T fraction = at_most(x - *whole, from_bits<T>(bits_of(T(1)) - 1));
  return (x == 0) || (magnitude(x) == infinity<T>) ? with_sign_of(T(0), x) : fraction;
}

#define WITH_OUTPUT(Type, name, Output, function) \
  BUILTIN(Type, name(Type x, __private Output* output), function(x, output))
WITH_OUTPUT(float, modf, float, split_towards_zero)
WITH_OUTPUT(double, modf, double, split_towards_zero)
WITH_OUTPUT(float, fract, float, split_downwards)
WITH_OUTPUT(double, fract, double, split_downwards)
FOR_REALS(WITH_OUTPUT, frexp, int, split_exponent)

[[gnu::const, gnu::cold]] float host_fmod(float, float) __asm__("surefoot.fmodf");
[[gnu::const, gnu::cold]] double host_fmod(double, double) __asm__("surefoot.fmod");

/// While the quotient is an exact integer, it is at most one too large and the rest is exact.
template <typename T>
T modulo(T x, T y) {
  const T dividend = magnitude(x), divisor = magnitude(y), quotient = trunc(dividend / divisor);
  bool exact = (quotient < first_without_fraction<T>) && (divisor < infinity<T>);
  T rest;
  if constexpr (has_fma) {
    rest = multiply_add(-quotient, divisor, dividend);
  } else if constexpr (is_float<T>) {
    rest = float(dividend - double(quotient) * divisor);
  } else {
    const Wide product = wide_product(quotient, divisor);
    rest = (dividend - product.high) - product.low;
    exact &= (quotient < 0x1p26) && (dividend < 0x1p1023);
  }
  T result = with_sign_of(rest < 0 ? rest + divisor : rest, x);
  if (RARELY(!exact)) result = host_fmod(x, y);
  return result;
}

/// `quotient` gets the low seven bits of the quotient, and its sign.
template <typename T>
T nearest_remainder(T x, T y, __private int* quotient) {
  const T divisor = magnitude(y);
  const T within_128 = modulo(magnitude(x), 128 * divisor), rest = modulo(within_128, divisor);
  const int below = rest == rest ? int(within_128 / divisor - rest / divisor + T(0.5)) : 0;
  const bool up = (rest > divisor - rest) || ((rest == divisor - rest) && (below & 1));
  const int count = (below + up) & 127;
  *quotient = (bits_of(x) ^ bits_of(y)) & sign_bit<T> ? -count : count;
  return flip_sign(up ? rest - divisor : rest, bits_of(x));
}

template <typename T>
T nearest_remainder(T x, T y) {
  int quotient;
  return nearest_remainder(x, y, &quotient);
}

REAL_2(fmod, modulo(x, y))
REAL_2(remainder, nearest_remainder(x, y))
#define REMQUO(T, name) \
  BUILTIN(T, name(T x, T y, __private int* quotient), nearest_remainder(x, y, quotient))
FOR_REALS(REMQUO, remquo)
