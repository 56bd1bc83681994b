/* surefoot-sas model 1
about      Equal spheres in a straight row
shape      curve
parameter  radius       Ang         80   0     inf  plain  A sphere's radius
parameter  edge_sep     Ang         350  0     inf  plain  The gap between two
parameter  num_pearls   -           3    1     inf  plain  Their number, rounded
parameter  sld          1e-6/Ang^2  1    -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  6.3  -inf  inf  plain  The solvent's
needs      p.num_pearls <= 100000
*/

real volume(Parameters p) { return sas_whole(p.num_pearls) * sphere_volume(p.radius); }

real intensity(real q, Parameters p) {
  const int count = sas_whole(p.num_pearls);
  const real step = q * (p.edge_sep + 2 * p.radius);
  real pairs = count;
  for (int k = 1; k < count; ++k) pairs += 2 * (count - k) * sinc(k * step);
  return pairs * square(1e-2 * (p.sld - p.sld_solvent) * sas_ball(q, p.radius));
}
