// The chains, clusters, stacks and liquids that several models share.

// Of an ideal chain, where x is the square of q times its radius of gyration.
real sas_debye(real x) { return 2 * exp_remainder(2, x); }

// Worm-like chains with excluded volume are Pedersen and Schurtenberger's method 3 (1996), with the
// corrections of Chen, Butler and Magid (2006). Lengths are in Kuhn lengths, and x is q times the
// radius of gyration. A real2 is a value, and its derivative by log q.

real2 sas_worm_ideal(real x) {
  const real debye = sas_debye(x * x);
  return (real2)(debye, 4 * (exp_remainder(1, x * x) - debye));
}

// How far a swollen chain has turned from Debye's function to its power laws.
real2 sas_worm_crossover(real x) {
  const real share = 1 / (1 + exp((1.523 - x) * (2 / 0.1477)));
  return (real2)(share, share * (1 - share) * x * (2 / 0.1477));
}

real2 sas_worm_powers(real x) {
  const real y = exp(log(x) * (-1 / 0.585));
  return (real2)(y * (1.22 + y * (0.4288 - 1.651 * y)),
                 y * (1.22 + y * (2 * 0.4288 - 3 * 1.651 * y)) * (-1 / 0.585));
}

real2 sas_worm_swollen(real x) {
  const real2 share = sas_worm_crossover(x);
  const real2 ideal = sas_worm_ideal(x);
  const real2 gap = sas_worm_powers(x) - ideal;
  return ideal + share.x * gap + (real2)(0, share.y * gap.x);
}

real2 sas_worm_stiffness(real x, real segments) {
  const real factor =
      (segments > 10 ? 3.06 * pow(segments, (real)-0.44) : (real)1) / (15 * segments);
  const real decay = sas_decay(x * x);
  const real mean = exp_remainder(1, x * x);
  return factor * (real2)(4 - 11 * decay + 7 * mean, 22 * x * x * decay + 14 * (decay - mean));
}

// Beyond `join`: a rod's law, and two powers that meet the value and the slope `there`.
real sas_worm_tail(real q, real join, real segments, real2 there, real low, real high) {
  const real rod = REAL_PI / (join * segments);
  const real value = there.x - rod;
  const real steep = (there.y + rod + low * value) / (low - high);
  const real beyond = log(q / join);
  return (value - steep) * exp(-low * beyond) + steep * exp(-high * beyond) + rod * join / q;
}

real sas_worm(real q, real contour, real kuhn) {
  const real segments = contour / kuhn;
  const real swelling = pow(1 + square(segments / 3.12) + cube(segments / 8.67), (real)0.176 / 3);
  q *= kuhn;
  if (segments <= 4) {
    // Benoit and Doty's radius, without its cancellation.
    const real rg = sqrt(swelling * 2 * square(segments) * exp_remainder(4, 2 * segments));
    const real join = fmax(1.9 / (rg * kuhn), (real)3);
    if (q <= join) return sas_debye(square(q * rg));
    return sas_worm_tail(q, join, segments, sas_worm_ideal(join * rg), 5.36, 5.62);
  }
  const real rg = sqrt(swelling * segments / 6);
  if (q > 3.1) {
    const real2 there = sas_worm_swollen(3.1 * rg) + sas_worm_stiffness(3.1 * rg, segments);
    return sas_worm_tail(q, 3.1, segments, there, 4.12, 4.42);
  }
  // The power laws diverge at small x. They are left out where they would make the curve rise.
  const real x = q * rg;
  const real swollen = sas_worm_swollen(x).x;
  const bool falls = sas_worm_swollen(1.05 * x).x < swollen;
  return (falls ? swollen : sas_debye(x * x) * (1 - sas_worm_crossover(x).x)) +
         sas_worm_stiffness(x, segments).x;
}

// The transform of a correlation r^(d - 3) exp(-r), which is 1 at x = 0. It has no pole at d = 1.
real sas_fractal_decay(real x, real d) {
  const real angle = atan(x);
  return sinc((d - 1) * angle) * (x > 1e-10 ? angle / x : (real)1) *
         exp(log(1 + x * x) * ((1 - d) / 2));
}

// Teixeira's S(q), for blocks of `radius` in clusters that end at `reach`.
real sas_fractal_cluster(real q, real radius, real d, real reach) {
  return 1 + tgamma(d + 1) * pow(reach / radius, d) * sas_fractal_decay(q * reach, d);
}

// S(q) of a stack of layers that bend (Nallet, Laversanne and Roux, 1993). x is q times its period.
real sas_caille(real x, real count, real bending) {
  const int layers = sas_whole(count);
  const real rate = bending * square(x / (2 * REAL_PI));
  const real2 step = sas_turn(x);
  real2 turn = step;
  real sum = 0;
  for (int n = 1; n < layers; ++n) {
    sum += (layers - n) * turn.x * sas_decay(rate * (log(REAL_PI * n) + 0.5772156649015329));
    turn = sas_times(turn, step);
  }
  return 1 + 2 * sum / layers;
}

// That of `layers` whose spacings vary by the fraction `spread`, each on its own. `inverse` is one
// over their number.
real sas_paracrystal(real x, real spread, int layers, real inverse) {
  const real2 step = sas_turn(x) * sas_decay(square(x * spread) / 2);
  real2 turn = step;
  real sum = 0;
  for (int n = 1; n < layers; ++n) {
    sum += (1 - n * inverse) * turn.x;
    turn = sas_times(turn, step);
  }
  return 1 + 2 * sum;
}

// For structure factors by Baxter's factorisation, with lengths in diameters: the integral of
// (a (r^2 - 1) / 2 + b (r - 1) + c) exp(2 i x (r - 1/2)) over r from 0 to 1, as a complex number.
// In Legendre polynomials it is a sum of spherical Bessel functions, which is stable at small x.
real2 baxter_core(real a, real b, real c, real x) {
  const real j0 = sinc(x);
  const real form = sphere_form(x);
  return (real2)((c - a / 3 - b / 2) * j0 - a / 12 * (form - j0), (a / 4 + b / 2) * x * form / 3);
}
