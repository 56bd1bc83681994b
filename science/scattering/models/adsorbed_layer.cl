/* surefoot-sas model 1
about      A polymer layer on spheres that match the solvent (King and Cosgrove)
shape      curve
parameter  second_moment    Ang         23    0     inf  plain  The root mean square width of the layer
parameter  adsorbed_amount  mg/m^2      1.9   0     inf  plain  The polymer's mass on each area
parameter  density_shell    g/cm^3      0.7   0     inf  plain  Its density in bulk
parameter  radius           Ang         500   0     inf  plain  The spheres' radius
parameter  volfraction      -           0.14  0     inf  plain  Their volume fraction
parameter  sld_shell        1e-6/Ang^2  1.5   -inf  inf  plain  The polymer's scattering length density
parameter  sld_solvent      1e-6/Ang^2  6.3   -inf  inf  plain  The solvent's
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real excess = (p.sld_shell - p.sld_solvent) * p.adsorbed_amount / p.density_shell;
  return 0.06 * REAL_PI * p.volfraction / p.radius * square(excess / q) *
         exp(-square(q * p.second_moment));
}
