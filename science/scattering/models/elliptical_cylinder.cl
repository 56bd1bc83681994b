/* surefoot-sas model 1
about      A uniform cylinder whose cross-section is an ellipse
shape      triaxial
parameter  radius_minor  Ang         20   0     inf  size   The radius along a
parameter  axis_ratio    -           1.5  1     inf  size   The radius along b over that
parameter  length        Ang         400  1     inf  size   Its length
parameter  sld           1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent   1e-6/Ang^2  1    -inf  inf  plain  The solvent's
angles     90 0 0
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     average radius
radius     min radius
radius     max radius
radius     equivalent circular cross-section
radius     half length
radius     half min dimension
radius     half max dimension
radius     half diagonal
provides   cross_diameter
*/

real radius_major(Parameters p) { return p.radius_minor * p.axis_ratio; }

real volume(Parameters p) { return REAL_PI * p.radius_minor * radius_major(p) * p.length; }

real cross_diameter(Parameters p) { return 2 * radius_major(p); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), p.length); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  return (p.sld - p.sld_solvent) * sas_ellipse(qa, qb, p.radius_minor, radius_major(p)) *
         sas_slab(qc, p.length);
}

real effective_radius(int mode, Parameters p) {
  const real of_area = p.radius_minor * sqrt(p.axis_ratio);
  switch (mode) {
    case 1: return excluded_radius_of_cylinder(of_area, p.length);
    case 2: return radius_of_volume(volume(p));
    case 3: return (p.radius_minor + radius_major(p)) / 2;
    case 4: return p.radius_minor;
    case 5: return radius_major(p);
    case 6: return of_area;
    case 7: return p.length / 2;
    case 8: return fmin(p.radius_minor, p.length / 2);
    case 9: return fmax(radius_major(p), p.length / 2);
    default: return diameter(p) / 2;
  }
}
