/* surefoot-sas model 1
about      Bilayers of heads and tails, dilute and in all directions
shape      curve
parameter  length_tail  Ang         15   0     inf  size   The thickness of one layer of tails
parameter  length_head  Ang         10   0     inf  size   That of one layer of heads
parameter  sld          1e-6/Ang^2  0.4  -inf  inf  plain  The tails' scattering length density
parameter  sld_head     1e-6/Ang^2  3    -inf  inf  plain  The heads'
parameter  sld_solvent  1e-6/Ang^2  6    -inf  inf  plain  The solvent's
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real across = sas_bilayer(q, p.length_tail, p.length_head, p.sld - p.sld_solvent,
                                  p.sld_head - p.sld_solvent);
  return 1e-4 * REAL_PI * square(across / q) / (p.length_tail + p.length_head);
}
