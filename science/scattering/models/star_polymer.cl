/* surefoot-sas model 1
about      Ideal chains that are joined at one end (Benoit)
shape      curve
parameter  rg_squared  Ang^2  100  0  inf  plain  The square of the star's radius of gyration
parameter  arms        -      3    1  6    plain  The number of arms, rounded
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real arms = sas_whole(p.arms);
  const real x = square(q) * p.rg_squared * arms / (3 * arms - 2);
  return (sas_debye(x) + (arms - 1) * square(exp_remainder(1, x))) / arms;
}
