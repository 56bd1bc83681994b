/* surefoot-sas model 1
about      A sphere inside up to ten shells
shape      spherical
parameter  sld_core      1e-6/Ang^2  1    -inf  inf  plain  The core's scattering length density
parameter  radius        Ang         200  0     inf  size   The core's radius
parameter  sld_solvent   1e-6/Ang^2  6.4  -inf  inf  plain  The solvent's
parameter  n             -           1    0     10   plain  The number of shells
parameter  sld[n]        1e-6/Ang^2  1.7  -inf  inf  plain  A shell's scattering length density, from the inside
parameter  thickness[n]  Ang         40   0     inf  size   Its thickness
radius     outer radius
radius     core radius
*/

real outer_radius(Parameters p) { return p.radius + sas_total(p.thickness, p.n); }

real volume(Parameters p) { return sphere_volume(outer_radius(p)); }

real amplitude(real q, Parameters p) {
  real sum = 0;
  real radius = p.radius;
  real inside = p.sld_core;
  for (int i = 0; i < sas_whole(p.n); ++i) {
    sum += (inside - p.sld[i]) * sas_ball(q, radius);
    inside = p.sld[i];
    radius += p.thickness[i];
  }
  return sum + (inside - p.sld_solvent) * sas_ball(q, radius);
}

real effective_radius(int mode, Parameters p) { return mode == 1 ? outer_radius(p) : p.radius; }
