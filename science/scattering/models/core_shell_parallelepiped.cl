/* surefoot-sas model 1
about      A block with a slab on each face, and bare edges
shape      triaxial
parameter  sld_core     1e-6/Ang^2  1    -inf  inf  plain  The core's scattering length density
parameter  sld_a        1e-6/Ang^2  2    -inf  inf  plain  That of the slabs across a
parameter  sld_b        1e-6/Ang^2  4    -inf  inf  plain  Across b
parameter  sld_c        1e-6/Ang^2  2    -inf  inf  plain  Across c
parameter  sld_solvent  1e-6/Ang^2  6    -inf  inf  plain  The solvent's
parameter  length_a     Ang         35   0     inf  size   The core's side along a
parameter  length_b     Ang         75   0     inf  size   Along b
parameter  length_c     Ang         400  0     inf  size   Along c
parameter  thick_rim_a  Ang         10   0     inf  size   The thickness of a slab across a
parameter  thick_rim_b  Ang         10   0     inf  size   Across b
parameter  thick_rim_c  Ang         10   0     inf  size   Across c
angles     0 0 0
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     half outer length_a
radius     half outer length_b
radius     half outer length_c
radius     equivalent circular cross-section
radius     half outer ab diagonal
radius     half outer diagonal
provides   cross_diameter
*/

real outer_a(Parameters p) { return p.length_a + 2 * p.thick_rim_a; }
real outer_b(Parameters p) { return p.length_b + 2 * p.thick_rim_b; }
real outer_c(Parameters p) { return p.length_c + 2 * p.thick_rim_c; }

real cross_section(Parameters p) {
  return outer_a(p) * outer_b(p) - 4 * p.thick_rim_a * p.thick_rim_b;
}

real volume(Parameters p) {
  return cross_section(p) * p.length_c + 2 * p.length_a * p.length_b * p.thick_rim_c;
}

real cross_diameter(Parameters p) { return sas_diagonal(outer_a(p), outer_b(p)); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), outer_c(p)); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  const real a = sas_slab(qa, p.length_a);
  const real b = sas_slab(qb, p.length_b);
  const real c = sas_slab(qc, p.length_c);
  return (p.sld_core - p.sld_solvent) * a * b * c +
         (p.sld_a - p.sld_solvent) * (sas_slab(qa, outer_a(p)) - a) * b * c +
         (p.sld_b - p.sld_solvent) * a * (sas_slab(qb, outer_b(p)) - b) * c +
         (p.sld_c - p.sld_solvent) * a * b * (sas_slab(qc, outer_c(p)) - c);
}

real effective_radius(int mode, Parameters p) {
  switch (mode) {
    case 1:
      return sas_excluded_radius_of_block(p.length_a + p.thick_rim_a, p.length_b + p.thick_rim_b,
                                          p.length_c + p.thick_rim_c);
    case 2: return radius_of_volume(volume(p));
    case 6: return sqrt(cross_section(p) / REAL_PI);
    default: return sas_radius_of_block(mode, outer_a(p), outer_b(p), outer_c(p));
  }
}
