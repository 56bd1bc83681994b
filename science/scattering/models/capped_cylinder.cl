/* surefoot-sas model 1
about      A cylinder with a convex spherical cap on each end
shape      axial
parameter  sld          1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  radius       Ang         20   0     inf  size   The cylinder's radius
parameter  radius_cap   Ang         20   0     inf  size   The caps' radius of curvature
parameter  length       Ang         400  0     inf  size   The cylinder's length, without the caps
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     radius
radius     half length
radius     half total length
needs      p.radius_cap >= p.radius
*/

real cap_height(Parameters p) { return sas_cap_height(p.radius_cap, p.radius); }

real total_length(Parameters p) { return p.length + 2 * cap_height(p); }

real volume(Parameters p) {
  return REAL_PI * square(p.radius) * p.length + 2 * sas_cap_volume(p.radius_cap, p.radius);
}

real diameter(Parameters p) { return sas_diagonal(2 * p.radius, total_length(p)); }

real amplitude(real qab, real qc, Parameters p) {
  const real caps = sas_caps(qab, qc, p.radius_cap, p.radius, total_length(p) / 2);
  return (p.sld - p.sld_solvent) * (sas_disc(qab, p.radius) * sas_slab(qc, p.length) + caps);
}

real effective_radius(int mode, Parameters p) {
  switch (mode) {
    case 1: return excluded_radius_of_cylinder(p.radius, total_length(p));
    case 2: return radius_of_volume(volume(p));
    case 3: return p.radius;
    case 4: return p.length / 2;
    default: return total_length(p) / 2;
  }
}
