/* surefoot-sas model 1
about      An ellipsoid of revolution inside a shell
shape      axial
parameter  radius_equat_core  Ang         20   0     inf  size   The core's radius across the axis
parameter  x_core             -           3    0     inf  size   Its polar radius over that
parameter  thick_shell        Ang         30   0     inf  size   The shell's thickness at the equator
parameter  x_polar_shell      -           1    0     inf  size   Its thickness at the poles over that
parameter  sld_core           1e-6/Ang^2  2    -inf  inf  plain  The core's scattering length density
parameter  sld_shell          1e-6/Ang^2  1    -inf  inf  plain  The shell's
parameter  sld_solvent        1e-6/Ang^2  6.3  -inf  inf  plain  The solvent's
angles     0 0
radius     average outer curvature
radius     equivalent volume sphere
radius     min outer radius
radius     max outer radius
*/

real outer_equatorial(Parameters p) { return p.radius_equat_core + p.thick_shell; }

real outer_polar(Parameters p) {
  return p.radius_equat_core * p.x_core + p.thick_shell * p.x_polar_shell;
}

real volume(Parameters p) { return 4 * REAL_PI / 3 * outer_polar(p) * square(outer_equatorial(p)); }

real diameter(Parameters p) { return 2 * fmax(outer_polar(p), outer_equatorial(p)); }

real amplitude(real qab, real qc, Parameters p) {
  const real core = p.radius_equat_core;
  return (p.sld_core - p.sld_shell) * sas_spheroid(qab, qc, core * p.x_core, core) +
         (p.sld_shell - p.sld_solvent) * sas_spheroid(qab, qc, outer_polar(p), outer_equatorial(p));
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_spheroid(mode, outer_polar(p), outer_equatorial(p));
}
