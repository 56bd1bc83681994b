/* surefoot-sas model 1
about      A cylinder with a larger sphere on each end
shape      axial
parameter  sld          1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  radius_bell  Ang         40   0     inf  size   The spheres' radius
parameter  radius       Ang         20   0     inf  size   The cylinder's radius
parameter  length       Ang         400  0     inf  size   The cylinder's length, between the spheres
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     radius
radius     half length
radius     half total length
needs      p.radius_bell >= p.radius
*/

// From the middle to where a whole sphere would begin, within the cylinder.
real inner_pole(Parameters p) { return p.length / 2 - sas_cap_height(p.radius_bell, p.radius); }

real volume(Parameters p) {
  const real bell = sphere_volume(p.radius_bell) - sas_cap_volume(p.radius_bell, p.radius);
  return REAL_PI * square(p.radius) * p.length + 2 * bell;
}

real diameter(Parameters p) { return 2 * inner_pole(p) + 4 * p.radius_bell; }

// Two whole spheres, less the caps that lie in the cylinder.
real amplitude(real qab, real qc, Parameters p) {
  const real spheres = 2 * sas_cosine(qc * (inner_pole(p) + p.radius_bell)) *
                       sas_ball(sas_diagonal(qab, qc), p.radius_bell);
  const real caps = sas_caps(qab, qc, p.radius_bell, p.radius, -inner_pole(p));
  return (p.sld - p.sld_solvent) *
         (sas_disc(qab, p.radius) * sas_slab(qc, p.length) + spheres - caps);
}

real effective_radius(int mode, Parameters p) {
  switch (mode) {
    case 1:
      return excluded_radius_of_cylinder(p.radius_bell,
                                         diameter(p) - 2 * (p.radius_bell - p.radius));
    case 2: return radius_of_volume(volume(p));
    case 3: return p.radius;
    case 4: return p.length / 2;
    default: return diameter(p) / 2;
  }
}
