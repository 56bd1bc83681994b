/* surefoot-sas model 1
about      A uniform rectangular block
shape      triaxial
parameter  sld          1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  length_a     Ang         35   0     inf  size   Its side along a
parameter  length_b     Ang         75   0     inf  size   Its side along b
parameter  length_c     Ang         400  0     inf  size   Its side along c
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

real volume(Parameters p) { return p.length_a * p.length_b * p.length_c; }

real3 sides(Parameters p) { return sas_in_best_order(p.length_a, p.length_b, p.length_c); }

real cross_diameter(Parameters p) { return sas_diagonal(sides(p).x, sides(p).y); }

real diameter(Parameters p) { return sas_diagonal(cross_diameter(p), sides(p).z); }

real amplitude(real qa, real qb, real qc, Parameters p) {
  return (p.sld - p.sld_solvent) * sas_block(qa, qb, qc, sides(p).x, sides(p).y, sides(p).z);
}

real effective_radius(int mode, Parameters p) {
  const real a = p.length_a, b = p.length_b, c = p.length_c;
  return mode == 1 ? sas_excluded_radius_of_block(a, b, c) : sas_radius_of_block(mode, a, b, c);
}
