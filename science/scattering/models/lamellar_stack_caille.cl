/* surefoot-sas model 1
about      Stacks of uniform sheets that bend (Caille, Nallet)
shape      curve
parameter  thickness         Ang         30   0     inf  size   A sheet's thickness
parameter  Nlayers           -           20   1     inf  plain  The number of layers, rounded
parameter  d_spacing         Ang         400  0     inf  size   Their period
parameter  Caille_parameter  -           0.1  0     0.8  plain  Caille's measure of their bending
parameter  sld               1e-6/Ang^2  6.3  -inf  inf  plain  Its scattering length density
parameter  sld_solvent       1e-6/Ang^2  1    -inf  inf  plain  The solvent's
needs      p.Nlayers <= 100000
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real across = (p.sld - p.sld_solvent) * sas_slab(q, p.thickness);
  return 2e-4 * REAL_PI * square(across / q) / p.d_spacing *
         sas_caille(q * p.d_spacing, p.Nlayers, p.Caille_parameter);
}
