/* surefoot-sas model 1
about      Polymer chains that are swollen or collapsed (Benoit, Hammouda)
shape      curve
parameter  rg         Ang  60  0  inf  plain  The radius of gyration
parameter  porod_exp  -    3   0  inf  plain  The inverse of Flory's exponent
needs      p.porod_exp > 0 && p.porod_exp <= 20
*/

real volume(Parameters p) { return 1; }

// The mean of exp(-u x^(1/a)) for x from 0 to 1: the lower incomplete gamma function times a / u^a.
real mean_decay(real a, real u) {
  if (u > 2 * a + 36) return tgamma(a + 1) * pow(u, -a);
  real sum = 1;
  real term = 1;
  for (int k = 1; term > 1e-17 * sum; ++k) {
    term *= u / (a + k);
    sum += term;
  }
  return sum * exp(-u);
}

real intensity(real q, Parameters p) {
  const real m = p.porod_exp;
  const real u = square(q * p.rg) * (2 / m + 1) * (2 / m + 2) / 6;
  return 2 * mean_decay(m / 2, u) - mean_decay(m, u);
}
