/* surefoot-sas model 1
about      Ideal polymer chains with a Schulz-Zimm spread of lengths
shape      curve
parameter  i_zero          1/cm  70  0  inf  plain  The intensity at q = 0
parameter  rg              Ang   75  0  inf  plain  The radius of gyration
parameter  polydispersity  -     2   1  inf  plain  Mw / Mn
*/

real volume(Parameters p) { return 1; }

// (y - log(1 + y)) / y^2
real log_remainder(real y) {
  real series = 0;
  for (int k = 17; k >= 2; --k) series = (real)1 / k - y * series;
  return y < 0.1 ? series : (1 - log1p(y) / y) / y;
}

// 2 ((1 + u z)^(-1/u) + z - 1) / ((1 + u) z^2), arranged so that nothing cancels.

real intensity(real q, Parameters p) {
  const real u = p.polydispersity - 1;
  const real z = square(q * p.rg) / (1 + 2 * u);
  const real rest = log_remainder(u * z);
  const real shrunk = u * z < 0.1 ? 1 - u * z * rest : log1p(u * z) / (u * z);
  return p.i_zero * 2 * (square(shrunk) * exp_remainder(2, z * shrunk) + u * rest) / (1 + u);
}
