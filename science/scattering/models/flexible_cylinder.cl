/* surefoot-sas model 1
about      A worm-like chain with excluded volume (Pedersen and Schurtenberger)
shape      curve
parameter  length       Ang         1000  0     inf  size   Its contour length
parameter  kuhn_length  Ang         100   0     inf  size   Twice its persistence length
parameter  radius       Ang         20    0     inf  size   The radius of its cross-section
parameter  sld          1e-6/Ang^2  1     -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  6.3   -inf  inf  plain  The solvent's
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real across = (p.sld - p.sld_solvent) * disc_form(q * p.radius);
  return 1e-4 * REAL_PI * square(p.radius) * p.length * square(across) *
         sas_worm(q, p.length, p.kuhn_length);
}
