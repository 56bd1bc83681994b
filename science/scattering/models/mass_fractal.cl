/* surefoot-sas model 1
about      A mass fractal of spheres (Mildner and Hall)
shape      curve
parameter  radius            Ang  10   0  inf  plain  A sphere's radius
parameter  fractal_dim_mass  -    1.9  1  6    plain  The fractal dimension
parameter  cutoff_length     Ang  100  0  inf  plain  The length at which the cluster ends
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  return square(sphere_form(q * p.radius)) * tgamma(p.fractal_dim_mass) *
         pow(p.cutoff_length, p.fractal_dim_mass) *
         sas_fractal_decay(q * p.cutoff_length, p.fractal_dim_mass);
}
