// Multiplies a frame by the sparse matrix that src/matrix.hpp describes.
//
// Defines: PIXEL, the frame's type, and MARK, its largest value; LANES, the segments in a slice;
// HAS_PAIRS, HAS_DARK, IS_POISSON, CORRELATES and READS_AHEAD, 0 or 1; and TEAM, the items that sum
// one bin, a power of two.
//
// A segment's or a bin's sums are a float4: x is the signal, y the response, z the variance and w
// the count of pixels.

typedef struct {
  int first_entry;
  int length;
  int first_pixel;
  int ahead_first;
  int ahead_end;
} Slice;

#define MATRIX_AND_FRAME                                                                       \
  global const Slice *slices, uint slice_count, global const ushort *pixels,                   \
      global const float *weights, global const float *next_weights,                           \
      global const float *responses, global const float *darks, global const uint *slots,      \
      global const uint *next_slots, uint slot_count, global const PIXEL *frame, float4 marks

// `marks` is the MeasuredValues of src/marks.hpp.
bool is_measured(float raw, float4 marks) {
  const bool is_float = (PIXEL)0.5f != 0;
  return fabs(raw - marks.x) > marks.y && raw < marks.w &&
         (raw > marks.z || (is_float && raw != trunc(raw)));
}

// One item for each run of pixels, whose x is the first and y the count. Gives them a value that is
// never taken for a measurement.
kernel void mark_pixels(global const uint2* runs, uint run_count, global PIXEL* frame) {
  if (get_global_id(0) >= run_count) return;
  const uint2 run = runs[get_global_id(0)];
  for (uint pixel = run.x; pixel < run.x + run.y; ++pixel) frame[pixel] = MARK;
}

// A CPU that meets pixels in the order of their bins waits for memory at every cache line. Reading
// them once beforehand, in their own order, costs far less.
void read_ahead(global const PIXEL* frame, Slice slice) {
  const int line = 64 / sizeof(PIXEL);
  for (int pixel = slice.ahead_first; READS_AHEAD && pixel < slice.ahead_end; pixel += line) {
    (void)((volatile global const PIXEL*)frame)[pixel];
  }
}

float4 weighted(float4 terms, float weight) {
  return terms * (float4)(weight, weight, weight * weight, weight);
}

// The azimuthal model needs it only for correlations, and takes all pixels' to be equal.
float pixel_variance(float raw) {
  return !IS_POISSON ? 1.0f : raw > 0.0f ? raw : 0.0f;
}

#define OVERLAPS                                                                          \
  global const Slice *overlap_slices, uint overlap_slice_count,                           \
      global const ushort *overlap_pixels, global const float *products,                  \
      global const float *next_products, global const uint *overlap_slots,                \
      global const uint *next_overlap_slots, uint overlap_slot_count, global float *overlap_sums

// One segment of the matrix of overlaps, whose sums are covariances.
void sum_overlaps(OVERLAPS, global const PIXEL* frame, float4 marks, int index, int lane) {
  const Slice slice = overlap_slices[index];
  global const PIXEL* const band = frame + slice.first_pixel;

  float sum = 0.0f;
  float next_sum = 0.0f;
  for (int step = 0; step < slice.length; ++step) {
    const int entry = slice.first_entry + step * LANES + lane;
    const float raw = (float)band[overlap_pixels[entry]];
    const float variance = is_measured(raw, marks) ? pixel_variance(raw) : 0.0f;
    sum += variance * products[entry];
    next_sum += variance * next_products[entry];
  }
  const uint slot = overlap_slots[index * LANES + lane];
  if (slot < overlap_slot_count) overlap_sums[slot] = sum;
  const uint next_slot = next_overlap_slots[index * LANES + lane];
  if (next_slot < overlap_slot_count) overlap_sums[next_slot] = next_sum;
}

// One item for each lane of each slice, and then of each slice of overlaps: those are too few to
// fill a GPU in a launch of their own. `crossed` gets each slot's covariance with the next bin, as
// far as that comes from the two weights of one entry.
kernel void sum_segments(MATRIX_AND_FRAME, global float4* sums, global float* crossed, OVERLAPS) {
  const int lane = get_global_id(0);
  const int index = get_global_id(1);
  if (index >= slice_count) {
    if (CORRELATES && index - slice_count < overlap_slice_count) {
      sum_overlaps(overlap_slices, overlap_slice_count, overlap_pixels, products, next_products,
                   overlap_slots, next_overlap_slots, overlap_slot_count, overlap_sums, frame,
                   marks, index - slice_count, lane);
    }
    return;
  }
  const Slice slice = slices[index];
  global const PIXEL* const band = frame + slice.first_pixel;
  read_ahead(frame, slice);

  float4 sum = 0.0f;
  float4 next_sum = 0.0f;
  float cross = 0.0f;
  for (int step = 0; step < slice.length; ++step) {
    const int entry = slice.first_entry + step * LANES + lane;
    const float raw = (float)band[pixels[entry]];
    const float signal = HAS_DARK ? raw - darks[entry] : raw;
    const float4 measured = (float4)(signal, responses[entry], pixel_variance(raw), 1.0f);
    const float4 terms = is_measured(raw, marks) ? measured : (float4)(0.0f);
    sum += weighted(terms, weights[entry]);
    if (HAS_PAIRS) next_sum += weighted(terms, next_weights[entry]);
    if (HAS_PAIRS && CORRELATES) cross += terms.z * weights[entry] * next_weights[entry];
  }
  const uint slot = slots[index * LANES + lane];
  if (slot < slot_count) sums[slot] = sum;
  const uint next_slot = HAS_PAIRS ? next_slots[index * LANES + lane] : slot_count;
  if (next_slot < slot_count) sums[next_slot] = next_sum;
  if (CORRELATES && slot < slot_count) crossed[slot] = cross;
}

// A sum that keeps what rounding drops, by Knuth's two-sum.
typedef struct {
  float4 high;
  float4 low;
} Total;

Total plus(Total total, float4 term) {
  const float4 sum = total.high + term;
  const float4 taken = sum - total.high;
  total.low += (total.high - (sum - taken)) + (term - taken);
  total.high = sum;
  return total;
}

// A bin that caught no photon would otherwise claim to be exact. `least` was found with all of its
// pixels, of which this frame may lack some.
float bin_variance(float4 sum, float least) {
  return IS_POISSON ? fmax(sum.z, fmin(least, sum.w * sum.w)) : sum.z;
}

#if !IS_POISSON
// One item for each bin. Gives each slot the signal and the response of the bin's earlier slots.
kernel void sum_earlier_slots(global const float4* sums, global const uint* first_slots, uint bins,
                              global float2* earlier) {
  const uint bin = get_global_id(0);
  if (bin >= bins) return;
  Total total = {0.0f, 0.0f};
  for (uint slot = first_slots[bin]; slot < first_slots[bin + 1]; ++slot) {
    earlier[slot] = (total.high + total.low).xy;
    total = plus(total, sums[slot]);
  }
}

// Replaces each segment's variance by its part of the bin's scatter. pyFAI defines that by a
// running mean over the bin's pixels in the frame's order, which each segment takes up midway.
kernel void scatter_of_segments(MATRIX_AND_FRAME, global const float2* earlier,
                                global float4* sums) {
  const int lane = get_global_id(0);
  const int index = get_global_id(1);
  if (index >= slice_count) return;
  const Slice slice = slices[index];
  global const PIXEL* const band = frame + slice.first_pixel;
  read_ahead(frame, slice);
  const uint slot = slots[index * LANES + lane];

  const float2 start = earlier[min(slot, slot_count - 1)];
  float total = start.y;
  float mean = total > 0.0f ? start.x / total : 0.0f;
  float scatter = 0.0f;
  for (int step = 0; step < slice.length; ++step) {
    const int entry = slice.first_entry + step * LANES + lane;
    const float raw = (float)band[pixels[entry]];
    const float signal = HAS_DARK ? raw - darks[entry] : raw;
    const float weight = weights[entry] * responses[entry];
    const float deviation = weight * (signal / responses[entry] - mean);
    const bool counts = is_measured(raw, marks) && weight >= FLT_MIN;
    const float shift = counts ? deviation : 0.0f;
    const float before = total;
    total += counts ? weight : 0.0f;
    const float per_total = counts ? 1.0f / total : 0.0f;
    mean += shift * per_total;
    scatter += shift * (before * per_total) * shift;
  }
  if (slot < slot_count) sums[slot].z = scatter;
}
#endif

// The first member of a team gets the sum of all its members' totals.
float4 team_sum(Total total, uint member, local Total* totals) {
#if TEAM > 1
  for (uint apart = TEAM / 2; apart > 0; apart /= 2) {
    if (member >= apart && member < 2 * apart) totals[member] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < apart) {
      total = plus(total, totals[member + apart].high);
      total.low += totals[member + apart].low;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  return total.high + total.low;
}

// TEAM items for each bin, in a group of their own if there are several. The results are all the
// intensities, then all the sigmas, then all the counts. Unless `lags` is 0, a row follows for each
// lag from 0 to `lags`: the covariance of the signals of a bin and of the bin that much further on.
kernel void sum_bins(global const float4* sums, global const float* crossed,
                     global const uint* first_slots, global const float* overlap_sums,
                     global const uint* first_overlap_slots, uint has_overlaps,
                     global const float* least_variances, uint bins, uint lags, float normalization,
                     global float* results) {
#if TEAM > 1
  const uint bin = get_group_id(0);
  const uint member = get_local_id(0);
  local Total totals[TEAM];
#else
  const uint bin = get_global_id(0);
  const uint member = 0;
  local Total* const totals = 0;
  if (bin >= bins) return;
#endif
  Total total = {0.0f, 0.0f};
  Total covariance = {0.0f, 0.0f};
  const uint end = first_slots[bin + 1];
  for (uint slot = first_slots[bin] + member; slot < end; slot += TEAM) {
    total = plus(total, sums[slot]);
    if (CORRELATES) covariance = plus(covariance, (float4)(crossed[slot]));
  }
  const float4 sum = team_sum(total, member, totals);
  if (member == 0) {
    const bool is_empty = !(sum.y > 0.0f);
    results[bin] = is_empty ? 0.0f : sum.x / sum.y / normalization;
    const float variance = bin_variance(sum, least_variances[bin]);
    results[bins + bin] = is_empty ? 0.0f : sqrt(variance) / sum.y / normalization;
    results[2 * bins + bin] = sum.w;
    if (lags > 0) results[3 * bins + bin] = variance;
  }
#if CORRELATES
  for (uint lag = 1; lag <= lags; ++lag) {
    if (has_overlaps) {
      global const uint* const first = first_overlap_slots + (lag - 1) * bins + bin;
      for (uint slot = first[0] + member; slot < first[1]; slot += TEAM) {
        covariance = plus(covariance, (float4)(overlap_sums[slot]));
      }
    }
    const float result = team_sum(covariance, member, totals).x;
    if (member == 0) results[(3 + lag) * bins + bin] = result;
    covariance.high = covariance.low = 0.0f;
  }
#endif
}
