#pragma once

#include "polynomials.h"

/// Below the first, 2 to that power rounds to zero. The second overflows even when halved.
template <typename T>
constexpr T lowest_exponent = -(bias<T> + fraction_bits<T> + 1);
template <typename T>
constexpr T highest_exponent = bias<T> + 3;

/// The integer nearest to x times `factor`, ready to become a power of two.
template <typename T>
struct Exponent {
  Exponent(T x, T factor) : sum(multiply_add(x, factor, offset)) {}

  T value() const { return sum - offset; }

  /// `x` times 2^(value + `extra`), rounded once. Two factors reach past both ends of the range.
  /// `vanishes` gives zero without an underflow, which some processors take very long over.
  T scale(T x, int extra = 0, bool vanishes = false) const {
    const Bits<T> both = vanishes ? 0 : bits_of(sum) + extra, halved = both >> 1;
    return x * from_bits<T>(halved << fraction_bits<T>) *
           from_bits<T>((both - halved) << fraction_bits<T>);
  }

  static constexpr T offset = rounder<T> + 2 * bias<T>;
  T sum;
};

/// e^x as 2^exponent (1 + excess).
template <typename T>
struct Exponential {
  Exponent<T> exponent;
  T excess;
};

template <typename T>
T small_expm1(T x) {
  return multiply_add(x * x, exp_tail(x), x);
}

template <typename T>
constexpr T ln_2 = T(0.693147180559945309417);

/// `x`, limited to the range in which its exponential is worth computing.
template <typename T>
T within_exp_range(T x) {
  return at_most(at_least(x, lowest_exponent<T> * ln_2<T>), highest_exponent<T> * ln_2<T>);
}

template <typename T>
bool exp_vanishes(T x) {
  return x < lowest_exponent<T> * ln_2<T>;
}

template <typename T>
Exponential<T> exponential(T x) {
  const Exponent<T> exponent(x, log2_e_0<T>);
  const T rest = multiply_add(exponent.value(), -ln_2_0<T>, x);
  return {exponent, small_expm1(multiply_add(exponent.value(), -ln_2_1<T>, rest))};
}

template <typename T>
T natural_power(T x) {
  const Exponential<T> power = exponential(within_exp_range(x));
  return power.exponent.scale(1 + power.excess, 0, exp_vanishes(x));
}

template <typename T>
T binary_power(T x) {
  const T limited = at_most(at_least(x, lowest_exponent<T>), highest_exponent<T>);
  const Exponent<T> exponent(limited, 1);
  const T excess = small_expm1((limited - exponent.value()) * ln_2<T>);
  return exponent.scale(1 + excess, 0, x < lowest_exponent<T>);
}

/// e^x, so nearly right before its last rounding that exact powers come out exact.
inline double precise_exp(Wide x) {
  const double high = within_exp_range(x.high);
  const Exponent<double> exponent(high, log2_e_0<double>);
  const double rest_high = multiply_add(exponent.value(), -ln_2_0<double>, high);
  const double rest_low =
      multiply_add(exponent.value(), -ln_2_1<double>, high == x.high ? x.low : 0.0);
  const double rest = rest_high + rest_low;
  const Wide head = ordered_sum(1, rest_high);
  const double tail = multiply_add(rest * rest, exp_tail(rest), rest_low + head.low);
  return exponent.scale(head.high + tail, 0, exp_vanishes(x.high));
}

/// The same for a float, for which a double is wide enough.
inline float precise_exp(double x) {
  const double limited = at_most(at_least(x, -110.0), 90.0);
  const Exponent<double> exponent(limited, log2_e_0<double>);
  const double rest = multiply_add(exponent.value(), -ln_2<double>, limited);
  const double power = 1 + multiply_add(rest * rest, rough_exp_tail(rest), rest);
  return float(power * from_bits<double>((bits_of(exponent.sum) - bias<double>) << 52));
}

/// Past this, 1 is lost beside e^x.
template <typename T>
constexpr T exp_swamps_one = (fraction_bits<T> + 3) * ln_2<T>;

template <typename T>
T power_less_one(T x) {
  const T limited = at_most(at_least(x, -exp_swamps_one<T>), highest_exponent<T> * ln_2<T>);
  const Exponential<T> power = exponential(limited);
  const T eighth = power.exponent.scale(1, -3);  // The whole power of two may overflow.
  const T result = 8 * multiply_add(eighth, power.excess, eighth - T(0.125));
  return magnitude(x) < T(0x1p-60) ? x : result;
}

template <typename T>
T half_exp(T size) {
  const Exponential<T> power = exponential(at_most(size, highest_exponent<T> * ln_2<T>));
  return power.exponent.scale(1 + power.excess, -1);
}

template <typename T>
T hyperbolic_sine(T x) {
  const T size = magnitude(x), grown = power_less_one(size);
  const T moderate = T(0.5) * (grown + grown / (grown + 1));
  return with_sign_of(either(size > exp_swamps_one<T>, half_exp(size), moderate), x);
}

template <typename T>
T hyperbolic_cosine(T x) {
  const T halved = half_exp(magnitude(x));
  return halved + T(0.25) / halved;
}

template <typename T>
T hyperbolic_tangent(T x) {
  const T grown = power_less_one(at_most(2 * magnitude(x), exp_swamps_one<T> + 1));
  return with_sign_of(grown / (grown + 2), x);
}

REAL_1(exp, natural_power(x))
REAL_1(exp2, binary_power(x))
REAL_1(expm1, power_less_one(x))
REAL_1(sinh, hyperbolic_sine(x))
REAL_1(cosh, hyperbolic_cosine(x))
REAL_1(tanh, hyperbolic_tangent(x))

float exp10(float x) {
  return precise_exp(x * ln_10_0<double>);
}

double exp10(double x) {
  return precise_exp(wide_product(Wide{ln_10_0<double>, ln_10_1<double>}, x));
}
