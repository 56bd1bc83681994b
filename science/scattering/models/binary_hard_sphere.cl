/* surefoot-sas model 1
about      Hard spheres of two sizes, in the Percus-Yevick closure
shape      curve
parameter  radius_lg       Ang         100   0     inf  plain  The large spheres' radius
parameter  radius_sm       Ang         25    0     inf  plain  The small ones'
parameter  volfraction_lg  -           0.1   0     1    plain  The large spheres' volume fraction
parameter  volfraction_sm  -           0.2   0     1    plain  The small ones'
parameter  sld_lg          1e-6/Ang^2  3.5   -inf  inf  plain  The large spheres' scattering length density
parameter  sld_sm          1e-6/Ang^2  0.5   -inf  inf  plain  The small ones'
parameter  sld_solvent     1e-6/Ang^2  6.36  -inf  inf  plain  The solvent's
needs      p.volfraction_lg + p.volfraction_sm < 1
*/

real volume(Parameters p) { return 1; }

real2 phase(real x) { return (real2)(cos(x), -sin(x)); }

// 2 pi times the transform of Baxter's Q(r) for two radii, without the phase of its row.
real2 baxter(real q, real row, real column, Parameters p) {
  const real empty = 1 - p.volfraction_lg - p.volfraction_sm;
  const real surface = p.volfraction_lg / p.radius_lg + p.volfraction_sm / p.radius_sm;
  const real a = (empty + 3 * row * surface) / square(empty);
  const real b = -3 * square(row) * surface / square(empty);
  return 8 * REAL_PI * square(column) *
         baxter_core(2 * a * column, a * (row - column) + b, 0, q * column);
}

// The matrix of partial structure factors is the inverse of Baxter's factor times its adjoint.

real intensity(real q, Parameters p) {
  const real large = p.radius_lg, small = p.radius_sm;
  const real large_root = sqrt(p.volfraction_lg / sphere_volume(large));
  const real small_root = sqrt(p.volfraction_sm / sphere_volume(small));
  const real2 ll = phase(q * large) - square(large_root) * baxter(q, large, large, p);
  const real2 ss = phase(q * small) - square(small_root) * baxter(q, small, small, p);
  const real2 ls = -large_root * small_root * baxter(q, large, small, p);
  const real2 sl = -large_root * small_root * baxter(q, small, large, p);
  const real f_large = large_root * (p.sld_lg - p.sld_solvent) * sas_ball(q, large);
  const real f_small = small_root * (p.sld_sm - p.sld_solvent) * sas_ball(q, small);
  const real2 first = ss * f_large - sl * f_small;
  const real2 second = ll * f_small - ls * f_large;
  const real2 determinant = sas_times(ll, ss) - sas_times(ls, sl);
  return 1e-4 * (dot(first, first) + dot(second, second)) / dot(determinant, determinant);
}
