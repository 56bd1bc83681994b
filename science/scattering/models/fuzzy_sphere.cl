/* surefoot-sas model 1
about      A sphere whose surface is blurred by a Gaussian (Stieger)
shape      spherical
parameter  sld          1e-6/Ang^2  1   -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  3   -inf  inf  plain  The solvent's
parameter  radius       Ang         60  0     inf  size   Where its density is half way
parameter  fuzziness    Ang         10  0     inf  size   The Gaussian's sigma
radius     radius
radius     radius + fuzziness
*/

real volume(Parameters p) { return sphere_volume(p.radius); }

real amplitude(real q, Parameters p) {
  return (p.sld - p.sld_solvent) * sas_ball(q, p.radius) * sas_decay(square(q * p.fuzziness) / 2);
}

real effective_radius(int mode, Parameters p) {
  return mode == 1 ? p.radius : p.radius + p.fuzziness;
}
