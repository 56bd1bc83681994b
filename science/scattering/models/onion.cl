/* surefoot-sas model 1
about      A sphere inside shells whose densities change exponentially
shape      spherical
parameter  sld_core             1e-6/Ang^2  1    -inf  inf  plain  The core's scattering length density
parameter  radius_core          Ang         200  0     inf  size   The core's radius
parameter  sld_solvent          1e-6/Ang^2  6.4  -inf  inf  plain  The solvent's
parameter  n_shells             -           1    0     10   plain  The number of shells
parameter  sld_in[n_shells]     1e-6/Ang^2  1.7  -inf  inf  plain  A shell's density at its inner surface
parameter  sld_out[n_shells]    1e-6/Ang^2  2    -inf  inf  plain  At its outer surface
parameter  thickness[n_shells]  Ang         40   0     inf  size   Its thickness
parameter  A[n_shells]          -           1    -inf  inf  plain  The exponent across it. With 0 it has sld_in throughout
radius     outer radius
precision  double
*/

real outer_radius(Parameters p) { return p.radius_core + sas_total(p.thickness, p.n_shells); }

real volume(Parameters p) { return sphere_volume(outer_radius(p)); }

// The amplitude of a shell whose density is exp(growth s), where s runs from 0 to 1 across it.
real graded_shell(real q, real inner, real thickness, real growth) {
  q = fmax(q, 1e-12);
  const real2 z = (real2)(growth, q * thickness);
  // The integral of (inner + thickness s) exp(z s).
  real2 integral = 0;
  if (dot(z, z) < 0.0625) {
    for (int k = 12; k >= 0; --k) {
      integral = sas_times(integral, z) / (k + 1);
      integral.x += inner / (k + 1) + thickness / (k + 2);
    }
  } else {
    const real2 one = (real2)(1, 0);
    const real2 inverse = (real2)(z.x, -z.y) / dot(z, z);
    const real2 end = exp(growth) * sas_turn(z.y);
    const real2 mean = sas_times(end - one, inverse);
    integral = inner * mean + thickness * sas_times(end - mean, inverse);
  }
  return 4 * REAL_PI * thickness * sas_times(sas_turn(q * inner), integral).y / q;
}

real amplitude(real q, Parameters p) {
  real radius = p.radius_core;
  real within = sas_ball(q, radius);
  real sum = (p.sld_core - p.sld_solvent) * within;
  for (int i = 0; i < sas_whole(p.n_shells); ++i) {
    const real whole = sas_ball(q, radius + p.thickness[i]);
    sum += (p.sld_in[i] - p.sld_solvent) * (whole - within);
    if (p.A[i] != 0) {
      // Any less is as good as linear, and would only cancel.
      const real growth = copysign(fmax(fabs(p.A[i]), 1e-6), p.A[i]);
      sum += (p.sld_out[i] - p.sld_in[i]) / expm1(growth) *
             (graded_shell(q, radius, p.thickness[i], growth) - (whole - within));
    }
    radius += p.thickness[i];
    within = whole;
  }
  return sum;
}

real effective_radius(int mode, Parameters p) { return outer_radius(p); }
