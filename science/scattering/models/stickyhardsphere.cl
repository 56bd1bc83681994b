/* surefoot-sas model 1
about      Hard spheres with a narrow attractive well (Baxter, Menon)
shape      structure
parameter  radius_effective  Ang  50    0     inf   plain  The hard spheres' radius
parameter  volfraction       -    0.2   0     0.74  plain  Their volume fraction
parameter  perturb           -    0.05  0.01  0.1   plain  The well's width over its outer diameter
parameter  stickiness        -    0.2   -inf  inf   plain  Baxter's tau: the smaller, the stickier
needs      is_stable(p) // a larger stickiness or another volfraction: here the phases separate
*/

// The volume fraction with the wells.
real filled(Parameters p) { return p.volfraction / cube(1 - p.perturb); }

// Baxter's lambda, the smaller root of his quadratic. It is NaN where there is none.
real adhesion(Parameters p) {
  const real eta = filled(p);
  const real linear = p.stickiness + eta / (1 - eta);
  const real last = (1 + eta / 2) / square(1 - eta);
  return 2 * last / (linear + sqrt(square(linear) - eta * last / 3));
}

bool is_stable(Parameters p) {
  const real eta = filled(p);
  return eta < 1 && adhesion(p) * eta * (1 - eta) <= 1 + 2 * eta;
}

real structure_factor(real q, Parameters p) {
  const real eta = filled(p);
  const real lambda = adhesion(p);
  const real mu = lambda * eta * (1 - eta);
  const real x = q * p.radius_effective / (1 - p.perturb);
  const real2 core =
      baxter_core(1 + 2 * eta - mu, (mu - 3 * eta) / 2, lambda * square(1 - eta) / 12, x) *
      (12 * eta / square(1 - eta));
  return 1 / (square(cos(x) - core.x) + square(sin(x) + core.y));
}
