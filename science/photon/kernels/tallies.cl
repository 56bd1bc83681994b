// Counters of 64 bits. A work-group serves one cohort, and keeps its counters in local memory.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// GPUs add only 32 bits quickly in local memory, so there the carry goes to the global counter.
#if WIDE_COUNTERS && defined(cl_khr_int64_base_atomics)
#define COUNTERS_CARRY 0
typedef ulong Counter;
#else
#define COUNTERS_CARRY 1
typedef uint Counter;
#endif

typedef struct {
  local Counter* near;
  global ulong* totals;
  global ulong* joint;
} Tallies;

static inline void add_to_total(global ulong* total, ulong amount) {
#ifdef cl_khr_int64_base_atomics
  atom_add(total, amount);
#else
  global uint* halves = (global uint*)total;
  const uint low = (uint)amount;
  const uint high = (uint)(amount >> 32) + (atomic_add(halves, low) > ~low ? 1 : 0);
  if (high != 0) atomic_add(halves + 1, high);
#endif
}

static inline void tally(Tallies tallies, int slot, uint amount) {
#if !LOCAL_COUNTERS
  if (amount != 0) add_to_total(tallies.totals + slot, amount);
#elif COUNTERS_CARRY
  if (atomic_add(tallies.near + slot, amount) > ~amount) {
    add_to_total(tallies.totals + slot, 1UL << 32);
  }
#else
  atom_add(tallies.near + slot, (ulong)amount);
#endif
}

// The bin after the last takes all that lies outside.
static inline int bin_at(float place, int bins) {
  return (int)(place >= 0 ? lesser(place, (float)bins) : (float)bins);
}

static inline int radial_bin(const Setup* setup, float3 point) {
  const float3 forward = vector_of(setup->forward), offset = point - vector_of(setup->source);
  const float3 radial = along(offset, -inner(offset, forward), forward);
  return bin_at(native_sqrt(inner(radial, radial)) * setup->radial_bins_per_cm, setup->radial_bins);
}

// Light that leaves for good, from `point`.
static inline void tally_escape(Tallies tallies, const Setup* setup, float3 point, float3 direction,
                                int weight, bool is_pristine) {
  const float3 forward = vector_of(setup->forward);
  const float cosine = inner(direction, forward);
  const int onward = cosine >= 0 ? 1 : 0;
  const bool is_specular = is_pristine && !onward;
  tally(tallies, is_specular ? SPECULAR_SLOT : REFLECTED_SLOT + onward, weight);
  if (is_specular) return;
  int ring = 0;
  if (setup->radial_bins > 0) {
    ring = radial_bin(setup, point);
    tally(tallies, setup->radial_slots + onward * (setup->radial_bins + 1) + ring, weight);
  }
  if (setup->angle_bins > 0) {
    const float right_angles = 2 * acospi(lesser(fabs(cosine), 1));
    const int bin = bin_at(right_angles * setup->angle_bins, setup->angle_bins - 1);
    tally(tallies, setup->angle_slots + onward * setup->angle_bins + bin, weight);
    if (HAS_JOINT_TALLIES) {
      const int first = setup->radial_bins * (setup->depth_bins + onward * setup->angle_bins);
      ring = min(ring, setup->radial_bins - 1);
      add_to_total(tallies.joint + first + ring * setup->angle_bins + bin, (uint)weight);
    }
  }
}

// Fluence is weight times path length over volume. The path is sampled at even spacing from a
// random start, which has no bias, and works in clear media too. `ahead` is the distance to the
// next sample, or negative at a path's start; the one for the next flight is returned.
static inline float tally_flight(global ulong* grid, const Setup* setup, float3 start,
                                 float3 direction, float length, int weight, float ahead,
                                 float chance) {
  const float spacing = setup->sample_spacing;
  const bool is_long = length > 16 * spacing;
  if (is_long) {
    const float2 span = span_in_box(vector_of(setup->grid_box_low), vector_of(setup->grid_box_high),
                                    start, reciprocals(direction));
    const float entry = clamp(span.x, 0.0f, FAR_AWAY);
    start = along(start, entry, direction);
    // From very far off, rounding could make the span far longer than the grid.
    length = lesser(lesser(length, span.y) - entry, 65536 * spacing);
  }
  if (is_long || ahead < 0) ahead = chance * spacing;

  const Lattice lattice = setup->grid;
  start -= vector_of(lattice.low);
  for (; ahead < length; ahead += spacing) {
    float3 cell = along(start, ahead, direction);
    if (GRID == RING_GRID) cell.xy = (float2)(native_sqrt(mad(cell.x, cell.x, cell.y * cell.y)), 0);
    cell *= vector_of(lattice.cells_per_cm);
    if (lesser(lesser(cell.x, cell.y), cell.z) >= 0 && cell.x < lattice.x_cells &&
        cell.y < lattice.y_cells && cell.z < lattice.z_cells) {
      add_to_total(
          grid + (((int)cell.x * lattice.y_cells + (int)cell.y) * lattice.z_cells + (int)cell.z),
          (uint)weight);
    }
  }
  return is_long ? -1 : ahead - length;
}
