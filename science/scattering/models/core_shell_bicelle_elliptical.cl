/* surefoot-sas model 1
about      A bicelle whose cross-section is an ellipse
shape      triaxial
parameter  radius       Ang         30  0     inf  size   The core's radius along a
parameter  x_core       -           3   0     inf  size   Its radius along b over that
parameter  thick_rim    Ang         8   0     inf  size   The rim's thickness
parameter  thick_face   Ang         14  0     inf  size   A face's thickness
parameter  length       Ang         50  0     inf  size   The core's length
parameter  sld_core     1e-6/Ang^2  4   -inf  inf  plain  The core's scattering length density
parameter  sld_face     1e-6/Ang^2  7   -inf  inf  plain  The faces'
parameter  sld_rim      1e-6/Ang^2  1   -inf  inf  plain  The rim's
parameter  sld_solvent  1e-6/Ang^2  6   -inf  inf  plain  The solvent's
angles     90 0 0
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     outer rim average radius
radius     outer rim min radius
radius     outer max radius
radius     half outer thickness
radius     half diagonal
provides   cross_diameter
*/

real outer_a(Parameters p) { return p.radius + p.thick_rim; }
real outer_b(Parameters p) { return p.radius * p.x_core + p.thick_rim; }
real outer_length(Parameters p) { return p.length + 2 * p.thick_face; }

real volume(Parameters p) { return REAL_PI * outer_a(p) * outer_b(p) * outer_length(p); }

real cross_diameter(Parameters p) { return 2 * fmax(outer_a(p), outer_b(p)); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), outer_length(p)); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  const real inner = sas_ellipse(qa, qb, p.radius, p.radius * p.x_core);
  const real rim = sas_ellipse(qa, qb, outer_a(p), outer_b(p)) - inner;
  const real core = sas_slab(qc, p.length);
  const real whole = sas_slab(qc, outer_length(p));
  const real within_rim = (p.sld_core - p.sld_face) * core + (p.sld_face - p.sld_solvent) * whole;
  return within_rim * inner + (p.sld_rim - p.sld_solvent) * rim * whole;
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_bicelle(mode, outer_a(p), outer_b(p), outer_length(p), volume(p));
}
