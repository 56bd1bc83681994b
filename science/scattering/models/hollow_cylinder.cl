/* surefoot-sas model 1
about      A tube with open ends
shape      axial
parameter  radius       Ang         20   0     inf  size   The inner radius
parameter  thickness    Ang         10   0     inf  size   The wall's thickness
parameter  length       Ang         400  0     inf  size   Its length
parameter  sld          1e-6/Ang^2  6.3  -inf  inf  plain  The wall's scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
angles     90 0
radius     excluded volume
radius     equivalent outer volume sphere
radius     outer radius
radius     half length
radius     half outer min dimension
radius     half outer max dimension
radius     half outer diagonal
provides   outer_volume
*/

real outer_radius(Parameters p) { return p.radius + p.thickness; }

real outer_volume(Parameters p) { return REAL_PI * square(outer_radius(p)) * p.length; }

real volume(Parameters p) {
  return REAL_PI * p.thickness * (2 * p.radius + p.thickness) * p.length;
}

real diameter(Parameters p) { return sas_diagonal(2 * outer_radius(p), p.length); }

real amplitude(real qab, real qc, Parameters p) {
  const real ring = sas_disc(qab, outer_radius(p)) - sas_disc(qab, p.radius);
  return (p.sld - p.sld_solvent) * ring * sas_slab(qc, p.length);
}

real effective_radius(int mode, Parameters p) {
  return radius_of_cylinder(mode, outer_radius(p), p.length);
}
