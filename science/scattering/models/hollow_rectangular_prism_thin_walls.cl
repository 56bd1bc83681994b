/* surefoot-sas model 1
about      A closed box whose walls have no thickness, and count as 1 Ang
shape      triaxial
parameter  sld          1e-6/Ang^2  6.3  -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  length_a     Ang         35   0     inf  size   Its side along a
parameter  b2a_ratio    -           1    0     inf  size   Its side along b over that
parameter  c2a_ratio    -           1    0     inf  size   Its side along c over that
radius     equivalent cylinder excluded volume
radius     equivalent outer volume sphere
radius     half length_a
radius     half length_b
radius     half length_c
radius     equivalent outer circular cross-section
radius     half ab diagonal
radius     half diagonal
provides   cross_diameter outer_volume
*/

real side_b(Parameters p) { return p.length_a * p.b2a_ratio; }
real side_c(Parameters p) { return p.length_a * p.c2a_ratio; }

real outer_volume(Parameters p) { return p.length_a * side_b(p) * side_c(p); }

real volume(Parameters p) {
  return 2 * (p.length_a * (side_b(p) + side_c(p)) + side_b(p) * side_c(p));
}

real cross_diameter(Parameters p) { return sas_diagonal(p.length_a, side_b(p)); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), side_c(p)); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  const real a = sas_slab(qa, p.length_a);
  const real b = sas_slab(qb, side_b(p));
  const real c = sas_slab(qc, side_c(p));
  const real faces = sas_cosine(qa * (p.length_a / 2)) * b * c +
                     a * sas_cosine(qb * (side_b(p) / 2)) * c +
                     a * b * sas_cosine(qc * (side_c(p) / 2));
  return (p.sld - p.sld_solvent) * 2 * faces;
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_block(mode, p.length_a, side_b(p), side_c(p));
}
