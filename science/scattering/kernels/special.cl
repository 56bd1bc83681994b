// The functions that every model may use. They are short and hardly branch, since an orientation
// average spends all of its time in them. A sine's error is that of rounding its argument.

real square(real x) { return x * x; }
real cube(real x) { return x * x * x; }

// sin(2 pi turns)
real sas_sine_of_turns(real turns) {
  const real rest = turns - rint(turns);
  const real folded = fabs(rest) > 0.25 ? copysign((real)0.5, rest) - rest : rest;
  return folded * sas_sine_polynomial(folded * folded);
}

real sas_cosine_of_turns(real turns) {
  const real folded = 0.25 - fabs(turns - rint(turns));
  return folded * sas_sine_polynomial(folded * folded);
}

#define SAS_TURNS_PER_RADIAN 0.15915494309189535

// sin(x) / x: the amplitude of a slab, across it.
real sinc(real x) {
  const real ratio = sas_sine_of_turns(x * SAS_TURNS_PER_RADIAN) * (1 / x);
  return fabs(x) < 1e-10 ? (real)1 : ratio;
}

// 2 J1(x) / x: the amplitude of a disc, in its plane.
real disc_form(real x) {
  x = fabs(x);
  if (x < 8) return sas_disc_polynomial(x * x * 0.03125 - 1);
  const real root = rsqrt(x);
  const real inverse = root * root;
  const real t = inverse * inverse;
  const real turns = x * SAS_TURNS_PER_RADIAN + (inverse * sas_phase_polynomial(t) - 0.125);
  return sas_modulus_polynomial(t) * root * inverse * sas_sine_of_turns(turns);
}

// 3 (sin x - x cos x) / x^3: the amplitude of a sphere.
real sphere_form(real x) {
  if (fabs(x) < 2) return sas_sphere_polynomial(x * x);
  const real turns = x * SAS_TURNS_PER_RADIAN;
  return (sas_sine_of_turns(turns) - x * sas_cosine_of_turns(turns)) * (3 / cube(x));
}

// exp(-x), for x >= 0.
real sas_decay(real x) {
#if REAL_IS_DOUBLE
  // Adding this leaves a whole number in the last bits, from where it is moved to the exponent.
  const double shifted = fma(x, -M_LOG2E, 0x1.8p52);
  const double rest = fma(x, -M_LOG2E, 0x1.8p52 - shifted);
  const double value = sas_exp2_polynomial(rest) * as_double((as_ulong(shifted) + 1023) << 52);
  return x > 708 ? 0 : value;
#else
  return exp(-x);
#endif
}

// exp(-x) less the first n terms of its series, over (-x)^n, without cancellation. x >= 0.
real exp_remainder(int n, real x) {
  real term = 1;
  if (x < 1) {
    // The even and the odd terms apart, as two short chains.
    const real x2 = x * x;
    real even = 1, odd = 1;
#pragma unroll
    for (int k = 16; k > 0; k -= 2) {
      even = 1 + even * (x2 * ((real)1 / ((n + k - 1) * (n + k))));
      odd = 1 + odd * (x2 * ((real)1 / ((n + k) * (n + k + 1))));
    }
    for (int k = 1; k <= n; ++k) term /= k;
    return (even - odd * x * ((real)1 / (n + 1))) * term;
  }
  const real inverse = 1 / x;
  real direct = sas_decay(x);
  for (int k = 1; k <= n; ++k) {
    direct = (term - direct) * inverse;
    term /= k;
  }
  return direct;
}

real sas_cosine(real x) { return sas_cosine_of_turns(x * SAS_TURNS_PER_RADIAN); }

// exp(i x), and the product of complex numbers.
real2 sas_turn(real x) {
  return (real2)(sas_cosine(x), sas_sine_of_turns(x * SAS_TURNS_PER_RADIAN));
}
real2 sas_times(real2 a, real2 b) { return (real2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Si(x) / x: the mean of sinc from 0 to x. x >= 0.
real sas_mean_sinc(real x) {
  if (x < 8) return sas_si_polynomial(x * x * 0.03125 - 1);
  const real inverse = 1 / x;
  const real t = inverse * inverse;
  const real2 turn = sas_turn(x);
  return REAL_PI / 2 * inverse -
         t * (sas_si_f_polynomial(t) * turn.x + inverse * sas_si_g_polynomial(t) * turn.y);
}

real sas_diagonal(real a, real b) { return sqrt(a * a + b * b); }

// A parameter that counts something.
int sas_whole(real count) { return (int)(count + 0.5); }

real sas_total(global const real* values, real count) {
  real sum = 0;
  for (int i = 0; i < sas_whole(count); ++i) sum += values[i];
  return sum;
}

// As nodes_for in src/gauss.cpp.
real sas_nodes_for(real reach) { return (reach + 3 * sqrt(reach) + 13) * 0.25; }
