// Sums a model over a dispersity mesh. It follows the shared functions, the model's Parameters and the model.
//
// The host defines one of SAS_CURVE, SAS_STRUCTURE, SAS_SPHERICAL, SAS_AXIAL and SAS_TRIAXIAL,
// SAS_ORIENTED for I(qx, qy), and what src/device_evaluator.cpp lists besides.
//
// Items along dimension 0 differ in q alone. A group shares its mesh points and its quadrature
// rule, so no loop diverges and every table is read at a uniform address.

// Amplitudes are scaled before they are squared, so that large particles stay within float's range.
#define SAS_AMPLITUDE_UNIT 1e-2
#define SAS_AVERAGED (!SAS_ORIENTED && (SAS_AXIAL || SAS_TRIAXIAL))

typedef struct {
  real intensity;
  real amplitude;
} SasSum;

#if SAS_INTENSITY
#define SAS_VALUE intensity
#else
#define SAS_VALUE SAS_AMPLITUDE_UNIT* amplitude
#endif

void sas_add(SasSum* sum, real weight, real value) {
  const real weighted = weight * value;
  sum->intensity += SAS_INTENSITY ? weighted : weighted * value;
  sum->amplitude += weighted;
}

#if SAS_AVERAGED

real sas_azimuths(real q, Parameters p) {
#if SAS_AXIAL
  return 1;
#elif SAS_CROSS_DIAMETER
  return floor(sas_nodes_for(q * cross_diameter(p)));
#else
  return floor(sas_nodes_for(q * diameter(p)));
#endif
}

real sas_polar_nodes(real q, Parameters p) {
  const real nodes = floor(sas_nodes_for(q * diameter(p)));
  return nodes * sas_azimuths(q, p) > SAS_MOST_DIRECTIONS ? (real)INFINITY : nodes;
}

// One slice of the average over directions. `rules` holds the ladder of src/gauss.hpp.
SasSum sas_average(real q, real group_q, Parameters p, global const real* rules, uint largest_rule,
                   uint slice, uint slices, bool wants_amplitude) {
  SasSum sum = {0, 0};
  const real needed = sas_polar_nodes(group_q, p);
  const real azimuths = sas_azimuths(group_q, p);
  if (!(needed <= largest_rule && azimuths >= 1)) {
    sum.intensity = NAN;
    return sum;
  }
#if SAS_SIDES
  if (!wants_amplitude && sas_chords_are_better(group_q, sides(p), needed * azimuths)) {
    const real contrast = SAS_VALUE(0, 0, 0, p) / (sides(p).x * sides(p).y * sides(p).z);
    sum.intensity = square(contrast) * sas_block_by_chords(q, group_q, sides(p), slice, slices);
    return sum;
  }
#endif
  uint count = 4;
  uint first = 0;
  for (uint level = 0; count < (uint)needed; ++level) {
    first += count;
    count += 1u << (level / 4);
  }
  global const real* const nodes = rules + 3 * first;

#if SAS_AXIAL
  for (uint i = slice; i < count; i += slices) {
    global const real* const node = nodes + 3 * i;
    sas_add(&sum, node[2], SAS_VALUE(q * node[1], q * node[0], p));
  }
#else
  for (uint j = slice; j < (uint)azimuths; j += slices) {
    const real turns = (j + (real)0.5) / (4 * azimuths);
    const real qa = q * sas_cosine_of_turns(turns);
    const real qb = q * sas_sine_of_turns(turns);
    SasSum meridian = {0, 0};
    for (uint i = 0; i < count; ++i) {
      global const real* const node = nodes + 3 * i;
      sas_add(&meridian, node[2],
              SAS_VALUE(qa * node[1], qb * node[1], q * node[0], p));
    }
    sum.intensity += meridian.intensity * (1 / azimuths);
    sum.amplitude += meridian.amplitude * (1 / azimuths);
  }
#endif
  return sum;
}

#endif

// Sums of weight times 1, volume, outer volume and effective radius; then the rule that is needed.
void sas_sum_moments(global const real* mesh, uint first, uint step, uint points, real largest_q,
                     int radius_mode, bool counts, global real* moments) {
  real weights = 0, volumes = 0, outer_volumes = 0, radii = 0, rule = 0;
  for (uint m = first; counts && m < points; m += step) {
    global const real* const point = mesh + m * SAS_POINT_LENGTH;
    const Parameters p = sas_parameters(point + 1);
    if (!sas_is_valid(p)) continue;
    weights += point[0];
#if !SAS_STRUCTURE
    volumes += point[0] * volume(p);
#endif
#if SAS_OUTER_VOLUME
    outer_volumes += point[0] * outer_volume(p);
#else
    outer_volumes = volumes;
#endif
#if SAS_RADIUS_MODES
    if (radius_mode > 0) radii += point[0] * effective_radius(radius_mode, p);
#endif
#if SAS_AVERAGED
    rule = fmax(rule, sas_polar_nodes(largest_q, p));
#endif
  }
  if (get_local_id(0) != 0) return;
  moments[0] = weights;
  moments[1] = volumes;
  moments[2] = outer_volumes;
  moments[3] = radii;
  moments[4] = rule;
}

// Each row of the launch takes every `chunks`th mesh point and one slice of the directions, and
// writes a row of `partial`: the moments in SAS_ROW_HEAD columns, the intensities, and then the
// amplitudes if there is room. After the q values, `qs` holds qy, or else each group's largest q.
kernel void sas_sum_mesh(global const real* qs, global const real* mesh, uint points,
                         global const real* rules, uint largest_rule, uint chunks, uint slices,
                         int radius_mode, global real* partial, uint row_length) {
  const uint i = get_global_id(0);
  const uint width = get_global_size(0);
  const uint row = get_group_id(1);
  const uint chunk = row / slices;
  const uint slice = row % slices;
  const bool wants_amplitude = row_length > SAS_ROW_HEAD + width;
  const real q = qs[i];
#if SAS_ORIENTED
  const real qy = qs[width + i];
#endif

  SasSum sum = {0, 0};
  for (uint m = chunk; m < points; m += chunks) {
    global const real* const point = mesh + m * SAS_POINT_LENGTH;
    const Parameters p = sas_parameters(point + 1);
    if (!sas_is_valid(p)) continue;
#if SAS_CURVE
    sum.intensity += point[0] * intensity(q, p);
#elif SAS_STRUCTURE
    sum.intensity += point[0] * structure_factor(q, p);
#elif SAS_SPHERICAL
    sas_add(&sum, point[0], SAS_VALUE(q, p));
#elif SAS_AVERAGED
    const SasSum mean = sas_average(q, qs[width + get_group_id(0)], p, rules, largest_rule, slice,
                                    slices, wants_amplitude);
    sum.intensity += point[0] * mean.intensity;
    sum.amplitude += point[0] * mean.amplitude;
#else
    global const real* const axes = point + SAS_POINT_LENGTH - 6;
    const real qa = axes[0] * q + axes[1] * qy;
    const real qb = axes[2] * q + axes[3] * qy;
    const real qc = axes[4] * q + axes[5] * qy;
#if SAS_AXIAL
    sas_add(&sum, point[0], SAS_VALUE(sqrt(qa * qa + qb * qb), qc, p));
#else
    sas_add(&sum, point[0], SAS_VALUE(qa, qb, qc, p));
#endif
#endif
  }

  global real* const sums = partial + row * row_length;
  sums[SAS_ROW_HEAD + i] = sum.intensity;
  if (wants_amplitude) sums[SAS_ROW_HEAD + width + i] = sum.amplitude;
  // Averages have their q in rising order, so the last group has the largest.
  if (get_group_id(0) == get_num_groups(0) - 1) {
    sas_sum_moments(mesh, chunk, chunks, points, qs[width + get_group_id(0)], radius_mode,
                    slice == 0, sums);
  }
}

// Folds the rows of `partial` into as many as this launch has, in a fixed order.
kernel void sas_fold_rows(global const real* partial, uint rows, uint row_length,
                          global real* folded) {
  const uint column = get_global_id(0);
  if (column >= row_length) return;
  real sum = 0;
  for (uint row = get_global_id(1); row < rows; row += get_global_size(1)) {
    const real value = partial[row * row_length + column];
    sum = column == 4 ? fmax(sum, value) : sum + value;
  }
  folded[get_global_id(1) * row_length + column] = sum;
}
