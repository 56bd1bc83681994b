#pragma once

#include "polynomials.h"

// Sine and cosine come from one reduction and the same two polynomials, so a kernel that asks for
// both pays for little more than one.

SLEEF(sin, u10, gnu::cold)
SLEEF(cos, u10, gnu::cold)
SLEEF(tan, u10, gnu::cold)

/// An angle, as `quarters` right angles (only the low bits count) and a rest within about pi / 4.
template <typename T>
struct Angle {
  Bits<T> quarters;
  T rest;
};

template <typename T>
struct Direction {
  T sine, cosine;
};

/// Up to here, `reduced` keeps every bit that matters.
template <typename T>
constexpr T largest_reducible = has_fma ? (is_float<T> ? 0x1p17 : 0x1p32) : 0x1p20;

template <typename T>
Angle<T> reduced(T x) {
  if constexpr (is_float<T> && !has_fma) {
    const Angle<double> angle = reduced<double>(x);
    return {uint(angle.quarters), float(angle.rest)};
  } else {
    const T sum = multiply_add(x, T(2 / pi<double>), rounder<T>);
    const T n = sum - rounder<T>;
    if constexpr (has_fma) {
      x = multiply_add(n, -half_pi_0<T>, x);
      x = multiply_add(n, -half_pi_1<T>, x);
      return {bits_of(sum), multiply_add(n, -half_pi_2<T>, x)};
    } else {
      x = (x - n * short_half_pi_0<T>)-n * short_half_pi_1<T>;
      return {bits_of(sum), (x - n * short_half_pi_2<T>)-n * short_half_pi_3<T>};
    }
  }
}

template <typename T>
Direction<T> direction_of(Angle<T> angle) {
  const T square = angle.rest * angle.rest;
  const T sine = multiply_add(angle.rest * square, sin_tail(square), angle.rest);
  const T cosine = multiply_add(square, cos_tail(square), T(1));
  constexpr int top = 8 * sizeof(T) - 1;
  const Bits<T> odd = angle.quarters << top, opposite = angle.quarters << (top - 1);
  return {flip_sign(odd ? cosine : sine, opposite), flip_sign(odd ? sine : cosine, opposite ^ odd)};
}

template <typename T>
Direction<T> direction_of_reducible(T x) {
  const Direction<T> direction = direction_of(reduced(magnitude(x)));
  return {flip_sign(direction.sine, bits_of(x)), direction.cosine};
}

/// The direction of pi times `x`, with the signs of zeros that sinpi, cospi and tanpi need.
template <typename T>
Direction<T> direction_of_half_turns(T x) {
  const T size = magnitude(x);
  const T within_turn = size - 2 * __builtin_elementwise_trunc(size * T(0.5));
  const T sum = multiply_add(within_turn, T(2), rounder<T>);
  const T rest = 2 * within_turn - (sum - rounder<T>);
  const T radians = multiply_add(rest, half_pi_0<T>, rest * half_pi_1<T>);
  const Direction<T> direction = direction_of(Angle<T>{bits_of(sum), radians});
  return {flip_sign(direction.sine + T(0), bits_of(x)), direction.cosine + T(0)};
}

template <typename T>
T tangent_of(Direction<T> direction) {
  return direction.sine / direction.cosine;
}

/// The quick result is computed before the branch, so that other calls can share its parts.
#define UNLESS_LARGE(quick, slow)                                   \
  ({                                                                \
    T result = quick;                                               \
    if (RARELY(magnitude(x) > largest_reducible<T>)) result = slow; \
    result;                                                         \
  })

REAL_1(sin, UNLESS_LARGE(direction_of_reducible(x).sine, sleef_sin(x)))
REAL_1(cos, UNLESS_LARGE(direction_of_reducible(x).cosine, sleef_cos(x)))
REAL_1(tan, UNLESS_LARGE(tangent_of(direction_of_reducible(x)), sleef_tan(x)))
REAL_1(sinpi, direction_of_half_turns(x).sine)
REAL_1(cospi, direction_of_half_turns(x).cosine)
REAL_1(tanpi, tangent_of(direction_of_half_turns(x)))

template <typename T>
T sine_and_cosine(T x, __private T* cosine) {
  Direction<T> direction = direction_of_reducible(x);
  if (RARELY(magnitude(x) > largest_reducible<T>)) direction = {sleef_sin(x), sleef_cos(x)};
  *cosine = direction.cosine;
  return direction.sine;
}

#define SINCOS(T, name) BUILTIN(T, name(T x, __private T* cosine), sine_and_cosine(x, cosine))
FOR_REALS(SINCOS, sincos)

// The inverse functions answer in one of two units.

struct Radians {
  template <typename T>
  static T from_radians(T angle) {
    return angle;
  }
  template <typename T>
  static T right_angles_less(T count, T angle) {
    return multiply_add(count, half_pi_0<T>, multiply_add(count, half_pi_1<T>, -angle));
  }
  static constexpr double half_turn = pi<double>;
};

struct HalfTurns {
  template <typename T>
  static T from_radians(T angle) {
    return angle * T(1 / pi<double>);
  }
  template <typename T>
  static T right_angles_less(T count, T angle) {
    return count * T(0.5) - angle;
  }
  static constexpr double half_turn = 1;
};

/// The arc sine of `size` up to a half, and beyond that its arc cosine.
template <typename Unit, typename T>
T smaller_arc(T size) {
  const bool small = size <= T(0.5);
  const T square = small ? size * size : multiply_add(size, T(-0.5), T(0.5));
  const T root = small ? size : 2 * square_root(square);
  return Unit::from_radians(multiply_add(root * square, asin_tail(square), root));
}

template <typename Unit, typename T>
T arc_sine(T x) {
  const T arc = smaller_arc<Unit>(magnitude(x));
  return with_sign_of(magnitude(x) <= T(0.5) ? arc : Unit::right_angles_less(T(1), arc), x);
}

template <typename Unit, typename T>
T arc_cosine(T x) {
  const T arc = with_sign_of(smaller_arc<Unit>(magnitude(x)), x);
  const T right_angles = magnitude(x) <= T(0.5) ? T(1) : (x < 0 ? T(2) : T(0));
  return Unit::right_angles_less(right_angles, magnitude(x) <= T(0.5) ? arc : -arc);
}

template <typename Unit, typename T>
T arc_tangent(T y, T x) {
  const T rise = magnitude(y), run = magnitude(x);
  const bool steep = rise > run;
  const T slope = (steep ? run : rise) / (steep ? rise : run);
  const T square = slope * slope;
  T arc = Unit::from_radians(multiply_add(slope * square, atan_tail(square), slope));
  if (rise == run) arc = rise == 0 ? T(0) : T(Unit::half_turn / 4);
  if (steep) arc = Unit::right_angles_less(T(1), arc);
  if (bits_of(x) & sign_bit<T>) arc = Unit::right_angles_less(T(2), arc);
  return with_sign_of(arc, y);
}

REAL_1(asin, arc_sine<Radians>(x))
REAL_1(acos, arc_cosine<Radians>(x))
REAL_1(atan, arc_tangent<Radians>(x, T(1)))
REAL_2(atan2, arc_tangent<Radians>(x, y))
REAL_1(asinpi, arc_sine<HalfTurns>(x))
REAL_1(acospi, arc_cosine<HalfTurns>(x))
REAL_1(atanpi, arc_tangent<HalfTurns>(x, T(1)))
REAL_2(atan2pi, arc_tangent<HalfTurns>(x, y))
