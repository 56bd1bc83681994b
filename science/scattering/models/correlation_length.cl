/* surefoot-sas model 1
about      Clusters and chains in solution (Hammouda)
shape      curve
parameter  lorentz_scale  -    10    0  inf  plain  The chains' factor
parameter  porod_scale    -    1e-6  0  inf  plain  The clusters' factor
parameter  cor_length     Ang  50    0  inf  plain  The chains' correlation length
parameter  porod_exp      -    3     0  inf  plain  The clusters' exponent
parameter  lorentz_exp    -    2     0  inf  plain  The chains' exponent
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return p.porod_scale * pow(q, -p.porod_exp) +
         p.lorentz_scale / (1 + pow(q * p.cor_length, p.lorentz_exp));
}
