/* surefoot-sas model 1
about      A uniform ellipsoid with three unequal axes
shape      triaxial
parameter  sld                 1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent         1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  radius_equat_minor  Ang         20   0     inf  size   Its radius along a
parameter  radius_equat_major  Ang         400  0     inf  size   Its radius along b
parameter  radius_polar        Ang         10   0     inf  size   Its radius along c
radius     equivalent biaxial ellipsoid average curvature
radius     equivalent volume sphere
radius     min radius
radius     max radius
provides   cross_diameter
*/

real volume(Parameters p) {
  return 4 * REAL_PI / 3 * p.radius_equat_minor * p.radius_equat_major * p.radius_polar;
}

real3 radii(Parameters p) {
  return sas_in_best_order(p.radius_equat_minor, p.radius_equat_major, p.radius_polar);
}

real cross_diameter(Parameters p) { return 2 * fmax(radii(p).x, radii(p).y); }

real diameter(Parameters p) { return fmax(cross_diameter(p), 2 * radii(p).z); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  const real3 r = radii(p);
  const real x = sqrt(square(qa * r.x) + square(qb * r.y) + square(qc * r.z));
  return (p.sld - p.sld_solvent) * volume(p) * sphere_form(x);
}

real effective_radius(int mode, Parameters p) {
  const real a = p.radius_equat_minor, b = p.radius_equat_major, c = p.radius_polar;
  if (mode == 3) return fmin(fmin(a, b), c);
  if (mode == 4) return diameter(p) / 2;
  const real2 axial = sas_most_axial(a, b, c);
  return sas_radius_of_spheroid(mode, axial.x, sqrt(axial.y));
}
