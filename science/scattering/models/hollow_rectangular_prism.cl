/* surefoot-sas model 1
about      A closed box with solvent inside
shape      triaxial
parameter  sld          1e-6/Ang^2  6.3  -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  length_a     Ang         35   0     inf  size   Its side along a
parameter  b2a_ratio    -           1    0     inf  size   Its side along b over that
parameter  c2a_ratio    -           1    0     inf  size   Its side along c over that
parameter  thickness    Ang         1    0     inf  size   Its walls' thickness
angles     0 0 0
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
  const real walls = 2 * p.thickness;
  return outer_volume(p) - (p.length_a - walls) * (side_b(p) - walls) * (side_c(p) - walls);
}

real cross_diameter(Parameters p) { return sas_diagonal(p.length_a, side_b(p)); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), side_c(p)); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  const real a = p.length_a, b = side_b(p), c = side_c(p), walls = 2 * p.thickness;
  return (p.sld - p.sld_solvent) *
         (sas_block(qa, qb, qc, a, b, c) - sas_block(qa, qb, qc, a - walls, b - walls, c - walls));
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_block(mode, p.length_a, side_b(p), side_c(p));
}
