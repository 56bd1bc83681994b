#pragma once

#include "logarithms.h"

// With no branch in these, the logarithm of a base that does not change leaves a loop.

/// e^(y ln x), which is NaN where that product is.
inline float positive_power(float x, double y) {
  return precise_exp(precise_log(x) * y);
}

inline double positive_power(double x, double y) {
  return precise_exp(wide_product(precise_log(x), y));
}

inline float positive_root(float x, double n) {
  return precise_exp(precise_log(x) / n);
}

inline double positive_root(double x, double n) {
  const Wide log = precise_log(x);
  const double quotient = log.high / n;
  const Wide back = wide_product(quotient, n);
  return precise_exp(Wide{quotient, (((log.high - back.high) - back.low) + log.low) / n});
}

template <typename T>
bool is_whole(T x) {
  return __builtin_elementwise_trunc(x) == x;
}

template <typename T>
T power(T x, T y) {
  const T size = magnitude(x);
  const Bits<T> sign_if_whole = either<Bits<T>>(is_whole(y * T(0.5)), 0, bits_of(x));
  const T if_fraction = either((x < 0) & (size < infinity<T>), not_a_number<T>, T(1));
  const T factor = either(is_whole(y), flip_sign(T(1), sign_if_whole), if_fraction);
  const bool is_one = (y == 0) | (x == 1) | ((size == 1) & (y == y));
  return factor * either(is_one, T(1), positive_power(size, y));
}

template <typename T>
T whole_power(T x, int n) {
  return either(n == 0, T(1), flip_sign(positive_power(magnitude(x), n), n & 1 ? bits_of(x) : 0));
}

template <typename T>
T whole_root(T x, int n) {
  const T result = flip_sign(positive_root(magnitude(x), n), n & 1 ? bits_of(x) : 0);
  return (n == 0) || ((x < 0) && !(n & 1)) ? not_a_number<T> : result;
}

template <typename T>
T hypotenuse(T x, T y) {
  T length;
  if constexpr (is_float<T>) {
    length = float(square_root(multiply_add<double>(x, x, double(y) * y)));
  } else {
    const T larger = at_least(magnitude(x), magnitude(y));
    const T scale = larger > 0x1p500 ? 0x1p-600 : (larger < 0x1p-500 ? 0x1p600 : 1.0);
    const T a = x * scale, b = y * scale;
    const T unscale = from_bits<T>(2 * bits_of(1.0) - bits_of(scale));
    length = square_root(multiply_add(a, a, b * b)) * unscale;
  }
  return (magnitude(x) == infinity<T>) || (magnitude(y) == infinity<T>) ? infinity<T> : length;
}

SLEEF(cbrt, u10)

REAL_2(pow, power(x, y))
REAL_2(powr, positive_power(x, y))
REAL_2(hypot, hypotenuse(x, y))
REAL_1(sqrt, square_root(x))
REAL_1(rsqrt, 1 / square_root(x))
REAL_1(cbrt, sleef_cbrt(x))

#define WITH_INT(T, name, function) BUILTIN(T, name(T x, int n), function(x, n))
FOR_REALS(WITH_INT, pown, whole_power)
FOR_REALS(WITH_INT, rootn, whole_root)
