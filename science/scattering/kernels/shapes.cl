// The amplitudes and effective radii of the solids that several models share.

real sphere_volume(real radius) { return 4 * REAL_PI / 3 * cube(radius); }
real radius_of_volume(real volume) { return cbrt(volume * (0.75 / REAL_PI)); }

// The sphere with a cylinder's excluded volume, which for a convex body is 2 V + 2 S R, where S is
// its surface and R its mean radius of curvature (Isihara, 1950).
real excluded_radius_of_cylinder(real radius, real height) {
  const real surface_term = (radius + height) * (height + REAL_PI * radius);
  return radius_of_volume(REAL_PI * radius * (2 * radius * height + surface_term) / 8);
}

// The seven effective radii that cylinders offer.
real radius_of_cylinder(int mode, real radius, real height) {
  switch (mode) {
    case 1: return excluded_radius_of_cylinder(radius, height);
    case 2: return radius_of_volume(REAL_PI * square(radius) * height);
    case 3: return radius;
    case 4: return height / 2;
    case 5: return fmin(radius, height / 2);
    case 6: return fmax(radius, height / 2);
    default: return sqrt(square(radius) + square(height / 2));
  }
}

// Isihara (1950). It is the same for oblate and prolate bodies, and 8 for a sphere.
real sas_excluded_volumes(real short_over_long) {
  const real e = sqrt(1 - square(short_over_long));
  if (e == 0) return 8;
  const real artanh = e < 0.5 ? atanh(e) : log((1 + e) / short_over_long);
  return 2 + 1.5 * (1 + atan2(e, short_over_long) / (e * short_over_long)) *
                 (1 + square(short_over_long) * artanh / e);
}

// The four effective radii that ellipsoids offer.
real sas_radius_of_spheroid(int mode, real polar, real equatorial) {
  const real least = fmin(polar, equatorial);
  const real most = fmax(polar, equatorial);
  const real cubed = polar * square(equatorial);
  switch (mode) {
    case 1: return least > 0 ? cbrt(cubed * sas_excluded_volumes(least / most) / 8) : 0;
    case 2: return cbrt(cubed);
    case 3: return least;
    default: return most;
  }
}

// Of three lengths, the one that is least like the others, and the product of those.
real2 sas_most_axial(real a, real b, real c) {
  const real least = fmin(fmin(a, b), c);
  const real most = fmax(fmax(a, b), c);
  const real middle = clamp(c, fmin(a, b), fmax(a, b));
  return middle - least > most - middle ? (real2)(least, middle * most)
                                        : (real2)(most, middle * least);
}

// That of the cylinder of equal volume along the side that is least like the others.
real sas_excluded_radius_of_block(real a, real b, real c) {
  const real2 axial = sas_most_axial(a, b, c);
  return excluded_radius_of_cylinder(sqrt(axial.y / REAL_PI), axial.x);
}

// The eight that blocks offer.
real sas_radius_of_block(int mode, real a, real b, real c) {
  switch (mode) {
    case 1: return excluded_radius_of_cylinder(sqrt(a * b / REAL_PI), c);
    case 2: return radius_of_volume(a * b * c);
    case 3: return a / 2;
    case 4: return b / 2;
    case 5: return c / 2;
    case 6: return sqrt(a * b / REAL_PI);
    case 7: return sas_diagonal(a, b) / 2;
    default: return sas_diagonal(sas_diagonal(a, b), c) / 2;
  }
}

// The seven that elliptical bicelles offer.
real sas_radius_of_bicelle(int mode, real a, real b, real height, real material) {
  switch (mode) {
    case 1: return excluded_radius_of_cylinder(sqrt(a * b), height);
    case 2: return radius_of_volume(material);
    case 3: return (a + b) / 2;
    case 4: return fmin(a, b);
    case 5: return fmax(a, b);
    case 6: return height / 2;
    default: return sas_diagonal(fmax(a, b), height / 2);
  }
}

// For a body that is the same in I(q) whichever way its three sizes lie. The mean over directions is
// quickest with the longest along c.
real3 sas_in_best_order(real a, real b, real c) {
#if SAS_ORIENTED
  return (real3)(a, b, c);
#else
  return (real3)(fmin(a, b), fmin(fmax(a, b), c), fmax(fmax(a, b), c));
#endif
}

// Amplitudes at a contrast of 1, in one, two and three dimensions.

real sas_slab(real q, real thickness) { return thickness * sinc(q * (thickness / 2)); }

real sas_disc(real q, real radius) { return REAL_PI * square(radius) * disc_form(q * radius); }

real sas_ellipse(real qa, real qb, real a, real b) {
  return REAL_PI * a * b * disc_form(sas_diagonal(qa * a, qb * b));
}

real sas_ball(real q, real radius) { return sphere_volume(radius) * sphere_form(q * radius); }

// The integral of a ball's amplitude over its radius.
real sas_ball_integral(real q, real radius) {
  return REAL_PI / 3 * square(square(radius)) * sinc(q * (radius / 2)) *
         sphere_form(q * (radius / 2));
}

real sas_spheroid(real qab, real qc, real polar, real equatorial) {
  return 4 * REAL_PI / 3 * polar * square(equatorial) *
         sphere_form(sas_diagonal(qab * equatorial, qc * polar));
}

real sas_block(real qa, real qb, real qc, real a, real b, real c) {
  return sas_slab(qa, a) * sas_slab(qb, b) * sas_slab(qc, c);
}

// Across two layers of tails between two of heads, which have the given contrasts.
real sas_bilayer(real q, real tail, real head, real of_tail, real of_head) {
  return of_head * sas_slab(q, 2 * (tail + head)) + (of_tail - of_head) * sas_slab(q, 2 * tail);
}

// A cap is the smaller part of a sphere of `radius` that a circle of the radius `base` cuts off.

real sas_cap_height(real radius, real base) {
  return base > 0 ? square(base) / (radius + sqrt((radius - base) * (radius + base))) : (real)0;
}

real sas_cap_volume(real radius, real base) {
  const real height = sas_cap_height(radius, base);
  return REAL_PI * square(height) * (radius - height / 3);
}

// Gauss and Legendre's rule of 16 nodes from 0 to 1.
constant real sas_gauss_nodes[16] = {
    0.005299532504175031, 0.0277124884633837, 0.06718439880608412, 0.1222977958224985,
    0.19106187779867811,  0.2709916111713863, 0.35919822461037054, 0.4524937450811813,
    0.5475062549188188,   0.6408017753896295, 0.7290083888286136,  0.8089381222013219,
    0.8777022041775016,   0.9328156011939159, 0.9722875115366163,  0.994700467495825};
constant real sas_gauss_weights[16] = {
    0.013576229705877088, 0.031126761969323728, 0.0475792558412463,   0.062314485627767036,
    0.07479799440828835,  0.08457825969750132,  0.09130170752246182,  0.09472530522753432,
    0.09472530522753432,  0.09130170752246182,  0.08457825969750132,  0.07479799440828835,
    0.062314485627767036, 0.0475792558412463,   0.031126761969323728, 0.013576229705877088};

// Of a cap that points along c with its pole at `pole`, and its mirror image. It sums slices by the
// tangent of half their polar angle, in which the phase runs nearly evenly.
real sas_caps(real qab, real qc, real radius, real base, real pole) {
  if (base == 0) return 0;
  const real end = sas_cap_height(radius, base) / base;
  const real panels = 1 + floor(sas_diagonal(qab, qc) * radius * end / 8);
  if (!(panels < 1e5)) return NAN;
  const real width = end / panels;
  real sum = 0;
  for (real panel = 0; panel < panels; ++panel) {
    for (int i = 0; i < 16; ++i) {
      const real tangent = (panel + sas_gauss_nodes[i]) * width;
      const real slope = 2 / (1 + square(tangent));
      const real across = radius * tangent * slope;
      sum += sas_gauss_weights[i] * slope * across * sas_disc(qab, across) *
             sas_cosine(qc * (pole - across * tangent));
    }
  }
  return 2 * width * sum;
}
