/* surefoot-sas model 1
about      Concentric shells with solvent inside and between them
shape      spherical
parameter  volfraction    -           0.05  0     1    plain  The vesicles' volume fraction
parameter  radius         Ang         60    0     inf  size   The inner radius
parameter  thick_shell    Ang         10    0     inf  size   A shell's thickness
parameter  thick_solvent  Ang         10    0     inf  size   The gap between two shells
parameter  sld_solvent    1e-6/Ang^2  6.4   -inf  inf  plain  The solvent's scattering length density
parameter  sld            1e-6/Ang^2  0.4   -inf  inf  plain  The shells'
parameter  n_shells       -           2     1     inf  size   The number of shells, rounded
radius     outer radius
needs      p.n_shells <= 10000
*/

real outer_radius(real shells, Parameters p) {
  return p.radius + shells * p.thick_shell + (shells - 1) * p.thick_solvent;
}

real volume(Parameters p) { return sphere_volume(outer_radius(sas_whole(p.n_shells), p)); }

real amplitude(real q, Parameters p) {
  real sum = 0;
  for (int i = 0; i < sas_whole(p.n_shells); ++i) {
    const real inner = p.radius + i * (p.thick_shell + p.thick_solvent);
    sum += sas_ball(q, inner + p.thick_shell) - sas_ball(q, inner);
  }
  return sqrt(p.volfraction) * (p.sld - p.sld_solvent) * sum;
}

real effective_radius(int mode, Parameters p) { return outer_radius(p.n_shells, p); }
