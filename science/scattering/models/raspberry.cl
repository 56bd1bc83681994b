/* surefoot-sas model 1
about      Small spheres on the surface of large ones (Larson-Smith, Jackson and Pozzo)
shape      curve
parameter  sld_lg            1e-6/Ang^2  -0.4   -inf  inf  plain  The large spheres' scattering length density
parameter  sld_sm            1e-6/Ang^2  3.5    -inf  inf  plain  The small ones'
parameter  sld_solvent       1e-6/Ang^2  6.36   -inf  inf  plain  The solvent's
parameter  volfraction_lg    -           0.05   -inf  inf  plain  The large spheres' volume fraction
parameter  volfraction_sm    -           0.005  -inf  inf  plain  The small ones'
parameter  surface_fraction  -           0.4    -inf  inf  plain  The fraction of the small ones that are attached
parameter  radius_lg         Ang         5000   0     inf  size   The large spheres' radius
parameter  radius_sm         Ang         100    0     inf  size   The small ones'
parameter  penetration       -           0      -1    1    size   How far outside the surface their centres are, in their radii
radius     radius_large
radius     radius_outer
*/

real volume(Parameters p) { return 1; }

real intensity(real q, Parameters p) {
  const real large_volume = sphere_volume(p.radius_lg);
  const real small_volume = sphere_volume(p.radius_sm);
  const real large = fabs(p.sld_lg - p.sld_solvent) * large_volume;
  const real small = fabs(p.sld_sm - p.sld_solvent) * small_volume;
  const real large_density = p.volfraction_lg / large_volume;
  const real attached_density = p.volfraction_sm * p.surface_fraction / small_volume;
  const real count = attached_density / large_density;

  const real one = small * sphere_form(q * p.radius_sm);
  const real placed = one * sinc(q * (p.radius_lg + p.penetration * p.radius_sm));
  const real whole = square(large * sphere_form(q * p.radius_lg) + count * placed) +
                     count * (square(one) - square(placed));
  const real form = whole > 0 ? whole / square(large + count * small) : (real)0;
  const real loose_density = p.volfraction_sm / small_volume - attached_density;
  return 1e-4 * (form * (large_density * square(large) + attached_density * count * square(small)) +
                 loose_density * square(one));
}

real effective_radius(int mode, Parameters p) {
  return mode == 1 ? p.radius_lg : p.radius_lg + 2 * p.radius_sm - p.penetration;
}
