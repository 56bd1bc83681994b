/* surefoot-sas model 1
about      A worm-like chain whose cross-section is an ellipse
shape      curve
parameter  length       Ang         1000  0     inf  size   Its contour length
parameter  kuhn_length  Ang         100   0     inf  size   Twice its persistence length
parameter  radius       Ang         20    1     inf  size   One radius of its cross-section
parameter  axis_ratio   -           1.5   0     inf  plain  The other over that
parameter  sld          1e-6/Ang^2  1     -inf  inf  plain  Its scattering length density
parameter  sld_solvent  1e-6/Ang^2  6.3   -inf  inf  plain  The solvent's
*/

real volume(Parameters p) { return 1; }

// The mean over azimuths, by the midpoint rule, which is spectral for a periodic function.
real cross_section(real x, real ratio) {
  const real count = floor(sas_nodes_for(2 * x * fmax(ratio, (real)1)));
  if (!(count < 1e6)) return NAN;
  real sum = 0;
  for (real i = 0.5; i < count; ++i) {
    const real cosine = sas_cosine_of_turns(i / (4 * count));
    sum += square(disc_form(x * sqrt(1 + (square(ratio) - 1) * square(cosine))));
  }
  return sum / count;
}

real intensity(real q, Parameters p) {
  const real material = REAL_PI * square(p.radius) * p.axis_ratio * p.length;
  return 1e-4 * material * square(p.sld - p.sld_solvent) *
         cross_section(q * p.radius, p.axis_ratio) * sas_worm(q, p.length, p.kuhn_length);
}
