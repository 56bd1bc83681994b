#pragma once

#include "powers.h"

// The error and gamma functions.

SLEEF(erf, u10)
SLEEF(erfc, u15)
SLEEF(tgamma, u10)
SLEEF(lgamma, u10)

REAL_1(erf, sleef_erf(x))
REAL_1(erfc, sleef_erfc(x))

[[gnu::const, gnu::cold]] double host_tgamma(double) __asm__("surefoot.tgamma");

/// Far below zero, SLEEF's underflows on the way to its result.
template <typename T>
T gamma(T x) {
  T result = sleef_tgamma(x);
  if (RARELY(x < (is_float<T> ? -30 : -160))) result = T(host_tgamma(x));
  return result;
}

/// SLEEF's overflows a little early, where the first terms of Stirling's series are enough.
template <typename T>
T log_of_gamma(T x) {
  T result = sleef_lgamma(x);
  if (RARELY(x > T(0x1p100))) result = x * (sleef_log(x) - 1);
  return result;
}

REAL_1(tgamma, gamma(x))
REAL_1(lgamma, log_of_gamma(x))

/// The sign of gamma, or 0 where it has none: at its poles and for a NaN.
template <typename T>
int gamma_sign(T x) {
  if (x > 0) return 1;
  if (!(x < 0) || is_whole(x)) return 0;
  return is_whole(__builtin_elementwise_floor(x) * T(0.5)) ? 1 : -1;
}

#define LGAMMA_R(T, name) \
  BUILTIN(T, name(T x, __private int* sign), (*sign = gamma_sign(x), lgamma(x)))
FOR_REALS(LGAMMA_R, lgamma_r)
