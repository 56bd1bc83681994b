/* surefoot-sas model 1
about      A disc with one layer on its faces and another around its rim
shape      axial
parameter  radius       Ang         80  0     inf  size   The core's radius
parameter  thick_rim    Ang         10  0     inf  size   The rim's thickness
parameter  thick_face   Ang         10  0     inf  size   A face's thickness
parameter  length       Ang         50  0     inf  size   The core's length
parameter  sld_core     1e-6/Ang^2  1   -inf  inf  plain  The core's scattering length density
parameter  sld_face     1e-6/Ang^2  4   -inf  inf  plain  The faces'
parameter  sld_rim      1e-6/Ang^2  4   -inf  inf  plain  The rim's
parameter  sld_solvent  1e-6/Ang^2  1   -inf  inf  plain  The solvent's
angles     90 0
radius     excluded volume
radius     equivalent volume sphere
radius     outer rim radius
radius     half outer thickness
radius     half diagonal
*/

real outer_radius(Parameters p) { return p.radius + p.thick_rim; }
real outer_length(Parameters p) { return p.length + 2 * p.thick_face; }

real volume(Parameters p) { return REAL_PI * square(outer_radius(p)) * outer_length(p); }

real diameter(Parameters p) { return sas_diagonal(2 * outer_radius(p), outer_length(p)); }

real amplitude(real qab, real qc, Parameters p) {
  const real whole = sas_slab(qc, outer_length(p));
  const real within_rim =
      (p.sld_core - p.sld_face) * sas_slab(qc, p.length) + (p.sld_face - p.sld_rim) * whole;
  return within_rim * sas_disc(qab, p.radius) +
         (p.sld_rim - p.sld_solvent) * whole * sas_disc(qab, outer_radius(p));
}

real effective_radius(int mode, Parameters p) {
  return mode == 5 ? diameter(p) / 2 : radius_of_cylinder(mode, outer_radius(p), outer_length(p));
}
