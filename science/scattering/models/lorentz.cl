/* surefoot-sas model 1
about      Fluctuations that decay as exp(-r) / r (Ornstein and Zernike)
shape      curve
parameter  cor_length  Ang  50  0  inf  plain  The correlation length
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) { return 1 / (1 + square(q * p.cor_length)); }
