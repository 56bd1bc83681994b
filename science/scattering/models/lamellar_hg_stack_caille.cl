/* surefoot-sas model 1
about      Stacks of bilayers of heads and tails that bend (Caille, Nallet)
shape      curve
parameter  length_tail       Ang         10     0     inf  size   The thickness of one layer of tails
parameter  length_head       Ang         2      0     inf  size   That of one layer of heads
parameter  Nlayers           -           30     1     inf  plain  The number of layers, rounded
parameter  d_spacing         Ang         40     0     inf  size   Their period
parameter  Caille_parameter  -           0.001  0     0.8  plain  Caille's measure of their bending
parameter  sld               1e-6/Ang^2  0.4    -inf  inf  plain  The tails' scattering length density
parameter  sld_head          1e-6/Ang^2  2      -inf  inf  plain  The heads'
parameter  sld_solvent       1e-6/Ang^2  6      -inf  inf  plain  The solvent's
needs      p.Nlayers <= 100000
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real across = sas_bilayer(q, p.length_tail, p.length_head, p.sld - p.sld_solvent,
                                  p.sld_head - p.sld_solvent);
  return 2e-4 * REAL_PI * square(across / q) / p.d_spacing *
         sas_caille(q * p.d_spacing, p.Nlayers, p.Caille_parameter);
}
