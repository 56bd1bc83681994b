/* surefoot-sas model 1
about      Two phases mixed at random (Debye, Anderson and Brumberger)
shape      curve
parameter  cor_length  Ang  50  0  inf  plain  The correlation length
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return cube(p.cor_length) / square(1 + square(q * p.cor_length));
}
