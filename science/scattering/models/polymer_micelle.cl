/* surefoot-sas model 1
about      A spherical core with ideal chains attached (Pedersen)
shape      curve
parameter  ndensity       1e15/cm^3   8.94   0     inf  plain  The number density of micelles
parameter  v_core         Ang^3       62624  0     inf  plain  The volume of one block in the core
parameter  v_corona       Ang^3       61940  0     inf  plain  The volume of one chain in the corona
parameter  sld_solvent    1e-6/Ang^2  6.4    0     inf  plain  The solvent's scattering length density
parameter  sld_core       1e-6/Ang^2  0.34   0     inf  plain  The core's
parameter  sld_corona     1e-6/Ang^2  0.8    0     inf  plain  The chains'
parameter  radius_core    Ang         45     0     inf  plain  The core's radius
parameter  rg             Ang         20     0     inf  plain  A chain's radius of gyration
parameter  d_penetration  -           1      -inf  inf  plain  How far the chains' centres are from the core, in rg
parameter  n_aggreg       -           6      -inf  inf  plain  The number of chains
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real n = p.n_aggreg;
  const real x = square(q * p.rg);
  const real chain = p.v_corona * (p.sld_corona - p.sld_solvent);
  const real core = p.v_core * (p.sld_core - p.sld_solvent) * sphere_form(q * p.radius_core);
  const real corona =
      chain * exp_remainder(1, x) * sinc(q * (p.radius_core + p.d_penetration * p.rg));
  // As if all chains interfered, and then each chain's own term is put right.
  return 1e-13 * p.ndensity *
         (square(n * (core + corona)) + n * (square(chain) * sas_debye(x) - square(corona)));
}
