/* surefoot-sas model 1
about      Stacks of uniform sheets whose spacings vary (Bergstrom and Pedersen)
shape      curve
parameter  thickness    Ang         33    0     inf  size   A sheet's thickness
parameter  Nlayers      -           20    1     inf  plain  The mean number of layers
parameter  d_spacing    Ang         250   0     inf  plain  Their mean spacing
parameter  sigma_d      -           0     0     inf  plain  Its standard deviation, as a fraction
parameter  sld          1e-6/Ang^2  1     -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  6.34  -inf  inf  plain  The solvent's
needs      p.Nlayers <= 100000
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  // A number that is not whole mixes the two stacks nearest to it.
  const real fewer = floor(p.Nlayers);
  const real inverse = mix(1 / fewer, 1 / (fewer + 1), p.Nlayers - fewer);
  const real stack = sas_paracrystal(q * p.d_spacing, p.sigma_d, (int)fewer + 1, inverse);
  const real across = (p.sld - p.sld_solvent) * sinc(q * (p.thickness / 2));
  return 2e-4 * REAL_PI * square(across / q) * stack;
}
