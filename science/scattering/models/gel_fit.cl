/* surefoot-sas model 1
about      A gel with dense regions in a fractal mesh (Shibayama)
shape      curve
parameter  guinier_scale  1/cm  1.7  -inf  inf  plain  The dense regions' factor
parameter  lorentz_scale  1/cm  3.5  -inf  inf  plain  The mesh's factor
parameter  rg             Ang   104  2     inf  plain  The dense regions' radius of gyration
parameter  fractal_dim    -     2    0     inf  plain  The mesh's fractal dimension
parameter  cor_length     Ang   16   0     inf  plain  Its correlation length
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real mesh = pow(1 + (p.fractal_dim + 1) / 3 * square(q * p.cor_length), -p.fractal_dim / 2);
  return p.lorentz_scale * mesh + p.guinier_scale * exp(-square(q * p.rg) / 3);
}
