/* surefoot-sas model 1
about      A uniform ellipsoid of revolution
shape      axial
parameter  sld                1e-6/Ang^2  4    -inf  inf  plain  Its scattering length density
parameter  sld_solvent        1e-6/Ang^2  1    -inf  inf  plain  The solvent's
parameter  radius_polar       Ang         20   0     inf  size   The radius along its axis
parameter  radius_equatorial  Ang         400  0     inf  size   The radius across its axis
radius     average curvature
radius     equivalent volume sphere
radius     min radius
radius     max radius
*/

real volume(Parameters p) { return 4 * REAL_PI / 3 * p.radius_polar * square(p.radius_equatorial); }

real diameter(Parameters p) { return 2 * fmax(p.radius_polar, p.radius_equatorial); }

real amplitude(real qab, real qc, Parameters p) {
  return (p.sld - p.sld_solvent) * sas_spheroid(qab, qc, p.radius_polar, p.radius_equatorial);
}

real effective_radius(int mode, Parameters p) {
  return sas_radius_of_spheroid(mode, p.radius_polar, p.radius_equatorial);
}
