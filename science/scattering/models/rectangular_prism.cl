/* surefoot-sas model 1
about      A uniform block that keeps its proportions under dispersity
shape      triaxial
parameter  sld          1e-6/Ang^2  6.3  -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  length_a     Ang         35   0     inf  size   Its side along a
parameter  b2a_ratio    -           1    0     inf  size   Its side along b over that
parameter  c2a_ratio    -           1    0     inf  size   Its side along c over that
angles     0 0 0
radius     equivalent cylinder excluded volume
radius     equivalent volume sphere
radius     half length_a
radius     half length_b
radius     half length_c
radius     equivalent circular cross-section
radius     half ab diagonal
radius     half diagonal
provides   cross_diameter sides
*/

real side_b(Parameters p) { return p.length_a * p.b2a_ratio; }
real side_c(Parameters p) { return p.length_a * p.c2a_ratio; }

real volume(Parameters p) { return p.length_a * side_b(p) * side_c(p); }

real3 sides(Parameters p) { return sas_in_best_order(p.length_a, side_b(p), side_c(p)); }

real cross_diameter(Parameters p) { return sas_diagonal(sides(p).x, sides(p).y); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), sides(p).z); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  return (p.sld - p.sld_solvent) * sas_block(qa, qb, qc, sides(p).x, sides(p).y, sides(p).z);
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_block(mode, p.length_a, side_b(p), side_c(p));
}
