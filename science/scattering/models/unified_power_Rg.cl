/* surefoot-sas model 1
about      Levels of structure, each a Guinier law and a power law (Beaucage)
shape      curve
parameter  level         -     1       1     6    plain  The number of levels, largest first
parameter  rg[level]     Ang   15.8    0     inf  plain  A level's radius of gyration
parameter  power[level]  -     4       -inf  inf  plain  Its power law's exponent
parameter  B[level]      1/cm  4.5e-6  -inf  inf  plain  Its power law's factor
parameter  G[level]      1/cm  400     0     inf  plain  Its Guinier law's factor
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  real sum = 0;
  real next_guinier = 1;
  for (int i = sas_whole(p.level) - 1; i >= 0; --i) {
    const real x = q * p.rg[i];
    const real guinier = exp(-x * x / 3);
    const real power_law = q > 0 ? pow(cube(erf(x * rsqrt((real)6))) / q, p.power[i]) : (real)0;
    sum += p.G[i] * guinier + p.B[i] * next_guinier * power_law;
    next_guinier = guinier;
  }
  return sum;
}
