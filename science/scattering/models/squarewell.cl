/* surefoot-sas model 1
about      Hard spheres with a square well, in the mean spherical approximation (Sharma)
shape      structure
parameter  radius_effective  Ang        50    0  inf   plain  The hard spheres' radius
parameter  volfraction       -          0.04  0  0.08  plain  Their volume fraction
parameter  welldepth         kT         1.5   0  1.5   plain  The well's depth
parameter  wellwidth         diameters  1.2   1  inf   plain  Its outer diameter
*/

// The integral of r^(n + 1) sinc(k r) for r from 0 to 1, for an even n.
real moment(int n, real k) {
  real series = 0;
  for (int j = 12; j >= 0; --j)
    series = (real)1 / (n + 2 * j + 2) - series * k * k * ((real)1 / ((2 * j + 2) * (2 * j + 3)));
  const real sine = sin(k), cosine = cos(k);
  real by_parts = (1 - cosine) / k;
  for (int m = 2; m <= n; m += 2) by_parts = (m * (sine - (m - 1) * by_parts) / k - cosine) / k;
  return k < 2 ? series : by_parts / k;
}

// Within a diameter the direct correlation function is -(a + b r + a eta r^3 / 2).
real structure_factor(real q, Parameters p) {
  const real eta = p.volfraction;
  const real k = 2 * q * p.radius_effective;
  const real a = square(1 + 2 * eta) + cube(eta) * (eta - 4);
  const real b = -eta / 3 * (18 + eta * (20 + eta * (eta * eta - 12)));
  const real core = (a * (sphere_form(k) / 3 + eta / 2 * moment(4, k)) + b * moment(2, k)) /
                    square(square(1 - eta));
  const real well = (cube(p.wellwidth) * sphere_form(k * p.wellwidth) - sphere_form(k)) / 3;
  return 1 / (1 + 24 * eta * (core - p.welldepth * well));
}
