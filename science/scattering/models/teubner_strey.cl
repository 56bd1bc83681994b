/* surefoot-sas model 1
about      A bicontinuous microemulsion (Teubner and Strey)
shape      curve
parameter  volfraction_a  -           0.5  0     1    plain  The volume fraction of phase a
parameter  sld_a          1e-6/Ang^2  0.3  -inf  inf  plain  Its scattering length density
parameter  sld_b          1e-6/Ang^2  6.3  -inf  inf  plain  That of phase b
parameter  d              Ang         100  0     inf  plain  The domains' period
parameter  xi             Ang         30   0     inf  plain  The correlation length
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real x = q * p.xi;
  const real peak = 2 * REAL_PI * p.xi / p.d;
  const real variance = p.volfraction_a * (1 - p.volfraction_a) * square(p.sld_a - p.sld_b);
  return 8e-4 * REAL_PI * variance * cube(p.xi) / ((1 + square(x - peak)) * (1 + square(x + peak)));
}
