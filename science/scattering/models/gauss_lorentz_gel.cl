/* surefoot-sas model 1
about      A gel with frozen and thermal fluctuations (Shibayama)
shape      curve
parameter  gauss_scale         -    100  -inf  inf  plain  The frozen part's factor
parameter  cor_length_static   Ang  100  0     inf  plain  Its correlation length
parameter  lorentz_scale       -    50   -inf  inf  plain  The thermal part's factor
parameter  cor_length_dynamic  Ang  20   0     inf  plain  Its correlation length
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return p.gauss_scale * exp(-square(q * p.cor_length_static) / 2) +
         p.lorentz_scale / (1 + square(q * p.cor_length_dynamic));
}
