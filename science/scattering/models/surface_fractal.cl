/* surefoot-sas model 1
about      A surface fractal of spheres, which holds well above q = 1 / cutoff_length
shape      curve
parameter  radius            Ang  10   0  inf  plain  A sphere's radius
parameter  fractal_dim_surf  -    2    1  3    plain  The surface's fractal dimension
parameter  cutoff_length     Ang  500  0  inf  plain  The length at which it ends
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real d = 6 - p.fractal_dim_surf;
  const real surface =
      -tgamma(d) * pow(p.cutoff_length, d) * sas_fractal_decay(q * p.cutoff_length, d);
  return square(sphere_form(q * p.radius)) * fmax(surface, (real)0);
}
