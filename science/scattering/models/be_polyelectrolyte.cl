/* surefoot-sas model 1
about      Weakly charged chains in solution (Borue and Erukhimovich)
shape      curve
parameter  contrast_factor        barns  10    -inf  inf  plain  The polymer's contrast
parameter  bjerrum_length         Ang    7.1   0     inf  plain  Bjerrum's length
parameter  virial_param           Ang^3  12    -inf  inf  plain  The virial parameter
parameter  monomer_length         Ang    10    0     inf  plain  A monomer's length
parameter  salt_concentration     mol/L  0     -inf  inf  plain  Of a salt of single charges
parameter  ionization_degree      -      0.05  0     inf  plain  The fraction of monomers that are charged
parameter  polymer_concentration  mol/L  0.7   0     inf  plain  Of monomers
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real per_molar = 6.02214076e-4;
  const real monomers = p.polymer_concentration * per_molar;
  const real coupling = 4 * REAL_PI * p.bjerrum_length;
  const real screened = square(q) + coupling * (2 * p.salt_concentration * per_molar +
                                                p.ionization_degree * monomers);
  const real stiffness = square(q * p.monomer_length) / (12 * monomers) - p.virial_param;
  return p.contrast_factor / (stiffness + coupling * square(p.ionization_degree) / screened);
}
