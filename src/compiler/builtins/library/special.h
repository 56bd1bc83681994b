#pragma once

#include "powers.h"

// The error and gamma functions.

SLEEF(erf, u10)
SLEEF(erfc, u15)
SLEEF(tgamma, u10)
SLEEF(lgamma, u10)

REAL_1(erf, sleef_erf(x))
REAL_1(erfc, sleef_erfc(x))
REAL_1(lgamma, sleef_lgamma(x))

/// The sign of gamma, or 0 where it has none: at its poles and for a NaN.
template <typename T>
int gamma_sign(T x) {
  if (x > 0) return 1;
  if (!(x < 0) || is_whole(x)) return 0;
  return is_whole(__builtin_elementwise_floor(x) * T(0.5)) ? 1 : -1;
}

// SLEEF's drops the sign when it underflows.
REAL_1(tgamma, from_bits<T>(bits_of(sleef_tgamma(x)) | (gamma_sign(x) < 0 ? sign_bit<T> : 0)))

#define LGAMMA_R(T, name) \
  BUILTIN(T, name(T x, __private int* sign), (*sign = gamma_sign(x), lgamma(x)))
FOR_REALS(LGAMMA_R, lgamma_r)
