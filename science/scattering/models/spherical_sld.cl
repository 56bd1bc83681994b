/* surefoot-sas model 1
about      Concentric layers with graded interfaces
shape      spherical
parameter  n_shells             -           1     1     10   plain  The number of layers, with the core
parameter  sld_solvent          1e-6/Ang^2  1     -inf  inf  plain  The solvent's scattering length density
parameter  sld[n_shells]        1e-6/Ang^2  4.06  -inf  inf  plain  A layer's, from the core outwards
parameter  thickness[n_shells]  Ang         100   0     inf  size   Its uniform part's thickness
parameter  interface[n_shells]  Ang         50    0     inf  size   That of the interface outside it
parameter  shape[n_shells]      -           0     0     5    plain  The interface's profile: 0 erf, 1 and 2 powers, 3 and 4 exponentials, 5 Boucher's
parameter  nu[n_shells]         -           2.5   1     inf  plain  The profile's steepness
parameter  n_steps              -           35    0     inf  plain  The straight pieces in each interface
radius     outer radius
precision  double
needs      p.n_steps >= 1 && p.n_steps <= 100000
needs      profiles_are_finite(p) // a nu of at least 4 where the shape is 5
*/

real outer_radius(Parameters p) {
  return sas_total(p.thickness, p.n_shells) + sas_total(p.interface, p.n_shells);
}

real volume(Parameters p) { return sphere_volume(outer_radius(p)); }

// How far the density has changed, at z from 0 to 1 across an interface.
real profile(int shape, real nu, real z) {
  switch (shape) {
    case 0: return (1 + erf(nu * (2 * z - 1) * M_SQRT1_2) / erf(nu * M_SQRT1_2)) / 2;
    case 1: return pow(z, nu);
    case 2: return 1 - pow(1 - z, nu);
    case 3: return expm1(-nu * z) / expm1(-nu);
    case 4: return expm1(nu * z) / expm1(nu);
    default: return 1 - pow(1 - z * z, nu / 2 - 2);
  }
}

bool profiles_are_finite(Parameters p) {
  bool all = true;
  for (int i = 0; i < sas_whole(p.n_shells); ++i) all &= p.shape[i] < 5 || p.nu[i] >= 4;
  return all;
}

// Each fall of the density adds a ball of that radius.
real amplitude(real q, Parameters p) {
  const int layers = sas_whole(p.n_shells);
  const int steps = sas_whole(p.n_steps);
  real sum = 0;
  real radius = 0;
  for (int i = 0; i < layers; ++i) {
    const real fall = p.sld[i] - (i + 1 < layers ? p.sld[i + 1] : p.sld_solvent);
    const real width = p.interface[i] / steps;
    radius += p.thickness[i];
    real done = 0;
    real below = sas_ball_integral(q, radius);
    // A thinner interface is sharp, to within what its differences could resolve.
    for (int step = 1; step <= steps && width > 1e-9 * radius; ++step) {
      const real level = profile((int)p.shape[i], p.nu[i], (real)step / steps);
      const real above = sas_ball_integral(q, radius + step * width);
      sum += fall * (level - done) / width * (above - below);
      done = level;
      below = above;
    }
    radius += p.interface[i];
    sum += fall * (1 - done) * sas_ball(q, radius);
  }
  return sum;
}

real effective_radius(int mode, Parameters p) { return outer_radius(p); }
