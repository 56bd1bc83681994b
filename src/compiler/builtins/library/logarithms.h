#pragma once

#include "exponentials.h"

SLEEF(log, u10, gnu::cold)
SLEEF(log2, u10, gnu::cold)

/// A number as 2^exponent (1 + excess), where 1 + excess is within a factor of sqrt 2 of 1.
template <typename T>
struct Octave {
  T exponent, excess;
};

template <typename T>
bool is_positive_normal(T x) {
  return (x >= smallest_normal<T>) && (x < infinity<T>);
}

template <typename T>
Octave<T> octave_of_normal(T x) {
  const Bits<T> lowest = bits_of(T(0.70710678118654752440));
  const Bits<T> shifted = bits_of(x) + (bits_of(T(1)) - lowest);
  // Before AVX-512, no vector instruction converts a 64-bit integer.
  const T biased = from_bits<T>(shifted >> fraction_bits<T> | bits_of(first_without_fraction<T>));
  return {biased - (first_without_fraction<T> + bias<T>),
          from_bits<T>((shifted & fraction_mask<T>)+lowest) - 1};
}

/// ln(1 + x) - x, for the excess of an octave.
inline float log_shortfall(float x) {
  return x * x * log_tail(x);
}

inline double log_shortfall(double x) {
  const double ratio = x / (2 + x), square = ratio * ratio, half_square = 0.5 * x * x;
  return multiply_add(ratio, multiply_add(square + square, atanh_tail(square), half_square),
                      -half_square);
}

/// ln x + `small`.
template <typename T>
T log_of_normal(T x, T small = T(-0.0)) {
  const Octave<T> octave = octave_of_normal(x);
  const T tail = multiply_add(octave.exponent, ln_2_1<T>, log_shortfall(octave.excess) + small);
  return multiply_add(octave.exponent, ln_2_0<T>, octave.excess + tail);
}

template <typename T>
T natural_log(T x) {
  T result = log_of_normal(x);
  if (RARELY(!is_positive_normal(x))) result = sleef_log(x);
  return result;
}

template <typename T>
T binary_log(T x) {
  const Octave<T> octave = octave_of_normal(x);
  const T tail =
      multiply_add(log_shortfall(octave.excess), log2_e_0<T>, octave.excess * log2_e_1<T>);
  T result = octave.exponent + multiply_add(octave.excess, log2_e_0<T>, tail);
  if (RARELY(!is_positive_normal(x))) result = sleef_log2(x);
  return result;
}

/// `usual`, unless `x` is one of the numbers whose logarithm is not finite.
template <typename T>
T unless_log_is_special(T x, T usual) {
  const T special = x == 0 ? -infinity<T> : (x < 0 ? not_a_number<T> : x);
  return (x > 0) && (x < infinity<T>) ? usual : special;
}

template <typename T>
T log_of_one_plus(T x) {
  const T sum = 1 + x;
  const T result = unless_log_is_special(sum, log_of_normal(sum, (x - (sum - 1)) / sum));
  return x == 0 ? x : result;
}

/// ln x with about a dozen bits to spare, as `precise_exp` takes it.
inline double precise_log(float x) {
  const Octave<double> octave = octave_of_normal<double>(x);
  const double ratio = octave.excess / (2 + octave.excess), square = ratio * ratio;
  const double halved = multiply_add(ratio * square, rough_atanh_tail(square), ratio);
  return unless_log_is_special<double>(
      x, multiply_add(octave.exponent, ln_2<double>, halved + halved));
}

inline Wide precise_log(double x) {
  const bool tiny = x < smallest_normal<double>;
  const Octave<double> octave = octave_of_normal(x * (tiny ? 0x1p64 : 1.0));
  const double exponent = octave.exponent - (tiny ? 64.0 : 0.0);

  // ln(1 + excess) = 2 atanh(ratio), where ratio = excess / (2 + excess).
  const Wide divisor = ordered_sum(2, octave.excess);
  const double inverse = 1 / divisor.high, ratio = octave.excess * inverse;
  const Wide back = wide_product(divisor, ratio);
  const double ratio_low = ((octave.excess - back.high) - back.low) * inverse;

  const Wide square = wide_product(ratio, ratio);
  const Wide factor =
      ordered_sum(two_thirds_0<double>,
                  multiply_add(square.high, fine_atanh_tail(square.high), two_thirds_1<double>));
  const Wide cubic = wide_product(wide_product(square, ratio), factor);
  const Wide series = ordered_sum(2 * ratio, cubic.high);
  const Wide sum = ordered_sum(exponent * ln_2_0<double>, series.high);
  const double slope = multiply_add(square.high, multiply_add(square.high, 2.0, 2.0), 2.0);
  const double low = multiply_add(ratio_low, slope, cubic.low) + (series.low + sum.low);
  const Wide result = ordered_sum(sum.high, multiply_add(exponent, ln_2_1<double>, low));
  return {unless_log_is_special(x, result.high), result.low};
}

/// Beyond this, x^2 + 1 is x^2.
template <typename T>
constexpr T square_swamps_one = is_float<T> ? 0x1p13 : 0x1p28;

template <typename T>
T area_sine(T x) {
  const T size = magnitude(x), square = size * size;
  const bool large = size > square_swamps_one<T>;
  const T excess = large ? size - 1 : size + square / (1 + square_root(1 + square));
  return with_sign_of(log_of_one_plus(excess) + (large ? ln_2<T> : T(0)), x);
}

template <typename T>
T area_cosine(T x) {
  const T above = x - 1;
  const bool large = x > square_swamps_one<T>;
  const T excess = large ? above : above + square_root(multiply_add(above, above, 2 * above));
  return either(x < 1, not_a_number<T>, log_of_one_plus(excess) + (large ? ln_2<T> : T(0)));
}

template <typename T>
T area_tangent(T x) {
  const T size = magnitude(x);
  return with_sign_of(T(0.5) * log_of_one_plus(2 * (size / (1 - size))), x);
}

REAL_1(log, natural_log(x))
REAL_1(log2, binary_log(x))
REAL_1(log1p, log_of_one_plus(x))
REAL_1(asinh, area_sine(x))
REAL_1(acosh, area_cosine(x))
REAL_1(atanh, area_tangent(x))

// These take the long way so that powers of ten give whole numbers.
float log10(float x) {
  return float(precise_log(x) * log10_e_0<double>);
}

double log10(double x) {
  const Wide product = wide_product(precise_log(x), Wide{log10_e_0<double>, log10_e_1<double>});
  return unless_log_is_special(x, product.high + product.low);
}
