// The mean of a uniform block's intensity over directions, from its distribution of chord lengths.
// That takes about q times its diameter in steps, where a sum over directions takes the square.
//
// With G(r) for the mean overlap of the block and a copy that is moved by r, the mean is the
// integral of G''(r) times sas_ball_integral(q, r). G is the mean of (a - x)(b - y)(c - z) over an
// octant of the sphere of radius r, less the parts where one or two factors are negative.

// The next three are terms of pi/2 r^3 G''.
real sas_chord_root(real r2, real a2) { return sqrt(fmax(r2 - a2, (real)0)) * (2 * r2 + a2) / 3; }

real sas_chords_past_side(real r, real a, real b, real c) {
  if (r <= a) return 0;
  return REAL_PI / 2 * a * a * b * c - (b + c) * sas_chord_root(r * r, a * a) +
         cube(r) * (0.75 * r - 2 * a / 3) - square(a * a) / 12;
}

real sas_chords_past_face(real r, real a, real b, real c) {
  const real r2 = r * r, a2 = a * a, b2 = b * b;
  if (r2 <= a2 + b2) return 0;
  const real rise = sqrt(r2 - (a2 + b2));
  return c * (sas_chord_root(r2, a2 + b2) - a * b * (a * atan(rise / b) + b * atan(rise / a))) +
         a * sas_chord_root(r2, b2) + b * sas_chord_root(r2, a2) - 0.75 * r2 * r2 +
         (a2 * a2 + b2 * b2) / 12 - a2 * b2 / 2;
}

real sas_chords(real r, real3 s) {
  const real sum = cube(r) * (2 * (s.x + s.y + s.z) / 3 - 0.75 * r) +
                   sas_chords_past_side(r, s.x, s.y, s.z) + sas_chords_past_face(r, s.x, s.y, s.z) +
                   sas_chords_past_side(r, s.y, s.z, s.x) + sas_chords_past_face(r, s.y, s.z, s.x) +
                   sas_chords_past_side(r, s.z, s.x, s.y) + sas_chords_past_face(r, s.z, s.x, s.y);
  return sum / (REAL_PI / 2 * cube(r));
}

// The first side or diagonal that is longer than r. G'' has a branch point at each.
real sas_next_chord_break(real r, real3 s) {
  const real3 faces = sqrt(s * s + s.yzx * s.yzx);
  const real3 whole = sqrt(dot(s, s));
  const real3 next = fmin(s > r ? s : whole, faces > r ? faces : whole);
  return fmin(fmin(next.x, next.y), next.z);
}

// Whether the terms cancel little enough, and cost less than so many directions.
bool sas_chords_are_better(real largest_q, real3 sides, real directions) {
  const real diagonal = sqrt(dot(sides, sides));
  return REAL_IS_DOUBLE && sides.x * sides.y * sides.z > 1e-4 * cube(diagonal) &&
         directions > 3 * (largest_q * diagonal + 400);
}

// One slice of the mean, at a contrast of 1. The first panel after each break is cut in three, in
// the root of the distance, since an earlier break may be close by.
real sas_block_by_chords(real q, real largest_q, real3 sides, uint slice, uint slices) {
  real sum = 0;
  real from = 0;
  for (real to; (to = sas_next_chord_break(from, sides)) > from; from = to) {
    const int panels = 1 + (int)((to - from) * largest_q / 14);
    const real width = (to - from) / panels;
    for (int panel = (int)slice - 2; panel < panels; panel += slices) {
      const real high = panel == -2 ? 0.0625 : panel == -1 ? 0.25 : 1;
      const real low = panel == -2 || panel > 0 ? 0 : high / 4;
      for (int i = 0; i < 16; ++i) {
        const real t = low + (high - low) * sas_gauss_nodes[i];
        const real r = from + width * (panel > 0 ? panel + t : t * t);
        const real weight = sas_gauss_weights[i] * width * (panel > 0 ? 1 : 2 * t * (high - low));
        sum += weight * sas_chords(r, sides) * sas_ball_integral(q, r);
      }
    }
  }
  return sum;
}
