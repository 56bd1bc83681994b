/* surefoot-sas model 1
about      A stack of discs, each a core between two layers
shape      axial
parameter  thick_core   Ang         10  0     inf  size   A core's thickness
parameter  thick_layer  Ang         10  0     inf  size   That of each of its layers
parameter  radius       Ang         15  0     inf  size   The discs' radius
parameter  n_stacking   -           1   1     inf  size   The number of discs, rounded
parameter  sigma_d      -           0   0     inf  plain  The standard deviation of their spacing, as a fraction
parameter  sld_core     1e-6/Ang^2  4   -inf  inf  plain  The core's scattering length density
parameter  sld_layer    1e-6/Ang^2  0   -inf  inf  plain  The layers'
parameter  sld_solvent  1e-6/Ang^2  5   -inf  inf  plain  The solvent's
angles     0 0
provides   intensity
needs      p.n_stacking <= 10000
*/

real period(Parameters p) { return p.thick_core + 2 * p.thick_layer; }

real volume(Parameters p) {
  return REAL_PI * square(p.radius) * period(p) * sas_whole(p.n_stacking);
}

// With the tails of the spacings' distribution.
real diameter(Parameters p) {
  const real discs = sas_whole(p.n_stacking);
  return sas_diagonal(2 * p.radius, period(p) * (discs + 6 * p.sigma_d * sqrt(discs - 1)));
}

real intensity(real qab, real qc, Parameters p) {
  const int discs = sas_whole(p.n_stacking);
  const real along = (p.sld_core - p.sld_layer) * sas_slab(qc, p.thick_core) +
                     (p.sld_layer - p.sld_solvent) * sas_slab(qc, period(p));
  const real stack =
      discs > 1 ? sas_paracrystal(qc * period(p), p.sigma_d, discs, (real)1 / discs) : (real)1;
  return square(1e-2 * along * sas_disc(qab, p.radius)) * discs * stack;
}
