/* surefoot-sas model 1
about      A mass fractal of spheres (Teixeira)
shape      curve
parameter  volfraction  -           0.05  0     1    plain  The spheres' volume fraction
parameter  radius       Ang         5     0     inf  size   A sphere's radius
parameter  fractal_dim  -           2     0     6    plain  The fractal dimension
parameter  cor_length   Ang         100   0     inf  plain  The length at which the cluster ends
parameter  sld_block    1e-6/Ang^2  2     -inf  inf  plain  The spheres' scattering length density
parameter  sld_solvent  1e-6/Ang^2  6.4   -inf  inf  plain  The solvent's
*/

real volume(Parameters p) { return sphere_volume(p.radius); }

real intensity(real q, Parameters p) {
  if (p.radius == 0) return 0;
  const real block = (p.sld_block - p.sld_solvent) * volume(p) * sphere_form(q * p.radius);
  return 1e-4 * p.volfraction * square(block) *
         sas_fractal_cluster(q, p.radius, p.fractal_dim, p.cor_length);
}
