/* surefoot-sas model 1
about      Spheres that are freely joined by thin rods (Schweins and Huber)
shape      curve
parameter  radius        Ang         80   0     inf  size   A sphere's radius
parameter  edge_sep      Ang         350  0     inf  size   A rod's length
parameter  thick_string  Ang         2.5  0     inf  size   Its diameter
parameter  num_pearls    -           3    1     inf  size   The number of spheres, rounded
parameter  sld           1e-6/Ang^2  1    -inf  inf  plain  The spheres' scattering length density
parameter  sld_string    1e-6/Ang^2  1    -inf  inf  plain  The rods'
parameter  sld_solvent   1e-6/Ang^2  6.3  -inf  inf  plain  The solvent's
radius     equivalent volume sphere
needs      p.thick_string < p.radius
needs      p.num_pearls <= 100000
*/

real rod_volume(Parameters p) { return REAL_PI / 4 * square(p.thick_string) * p.edge_sep; }

real volume(Parameters p) {
  const int pearls = sas_whole(p.num_pearls);
  return pearls * sphere_volume(p.radius) + (pearls - 1) * rod_volume(p);
}

real intensity(real q, Parameters p) {
  const int rods = sas_whole(p.num_pearls) - 1;
  const real reach = p.radius + p.edge_sep;
  const real link = sinc(q * (reach + p.radius));
  // The sums of (n - k) link^k over k, for n = rods and for one less.
  real chain = 0, shorter = 0;
  for (int n = 1; n <= rods; ++n) {
    shorter = chain;
    chain = n + link * shorter;
  }
  const real pearl = (p.sld - p.sld_solvent) * sas_ball(q, p.radius);
  const real rod = (p.sld_string - p.sld_solvent) * rod_volume(p);
  const real along = reach * sas_mean_sinc(q * reach) - p.radius * sas_mean_sinc(q * p.radius);
  const real from_joint = p.edge_sep > 0 ? rod * along / p.edge_sep : (real)0;
  const real own = 2 * sas_mean_sinc(q * p.edge_sep) - square(sinc(q * (p.edge_sep / 2)));
  return 1e-4 * (square(pearl) * (rods + 1 + 2 * link * chain) + square(rod) * rods * own +
                 2 * square(from_joint) * shorter + 4 * pearl * from_joint * chain);
}

real effective_radius(int mode, Parameters p) { return radius_of_volume(volume(p)); }
