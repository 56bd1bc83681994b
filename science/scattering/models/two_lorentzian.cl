/* surefoot-sas model 1
about      The sum of two Lorentzians with free exponents
shape      curve
parameter  lorentz_scale_1   -    10   -inf  inf  plain  The first one's factor
parameter  lorentz_length_1  Ang  100  -inf  inf  plain  Its length
parameter  lorentz_exp_1     -    3    -inf  inf  plain  Its exponent
parameter  lorentz_scale_2   -    1    -inf  inf  plain  The second one's factor
parameter  lorentz_length_2  Ang  10   -inf  inf  plain  Its length
parameter  lorentz_exp_2     -    2    -inf  inf  plain  Its exponent
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return p.lorentz_scale_1 / (1 + pow(q * p.lorentz_length_1, p.lorentz_exp_1)) +
         p.lorentz_scale_2 / (1 + pow(q * p.lorentz_length_2, p.lorentz_exp_2));
}
