/* surefoot-sas model 1
about      A mass fractal of spheres with shells (Teixeira)
shape      curve
parameter  radius       Ang         60    0     inf  size   The core's radius
parameter  thickness    Ang         10    0     inf  size   The shell's thickness
parameter  sld_core     1e-6/Ang^2  1     -inf  inf  plain  The core's scattering length density
parameter  sld_shell    1e-6/Ang^2  2     -inf  inf  plain  The shell's
parameter  sld_solvent  1e-6/Ang^2  3     -inf  inf  plain  The solvent's
parameter  volfraction  -           0.05  0     inf  plain  The spheres' volume fraction
parameter  fractal_dim  -           2     0     6    plain  The fractal dimension
parameter  cor_length   Ang         100   0     inf  plain  The length at which the cluster ends
*/

real volume(Parameters p) { return sphere_volume(p.radius + p.thickness); }

real intensity(real q, Parameters p) {
  const real outer = p.radius + p.thickness;
  if (outer == 0) return 0;
  const real block = (p.sld_core - p.sld_shell) * sas_ball(q, p.radius) +
                     (p.sld_shell - p.sld_solvent) * sas_ball(q, outer);
  return 1e-4 * p.volfraction * square(block) *
         sas_fractal_cluster(q, outer, p.fractal_dim, p.cor_length);
}
