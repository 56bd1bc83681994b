/* surefoot-sas model 1
about      Clusters of rough particles (Hurd, Schaefer and Martin)
shape      curve
parameter  fractal_dim_mass  -    1.8   0  6    plain  The clusters' fractal dimension
parameter  fractal_dim_surf  -    2.3   0  6    plain  That of the particles' surface
parameter  rg_cluster        Ang  4000  0  inf  plain  The clusters' radius of gyration
parameter  rg_primary        Ang  86.7  0  inf  plain  The particles'
needs      p.fractal_dim_mass + p.fractal_dim_surf <= 6
*/

real volume(Parameters p) { return 1; }

// From Guinier's law in x to a power law with this exponent.
real knee(real x, real exponent) {
  return exponent > 0 ? pow(1 + x * x / (1.5 * exponent), -exponent / 2) : (real)1;
}

real intensity(real q, Parameters p) {
  return knee(q * p.rg_cluster, p.fractal_dim_mass) *
         knee(q * p.rg_primary, 6 - (p.fractal_dim_mass + p.fractal_dim_surf));
}
