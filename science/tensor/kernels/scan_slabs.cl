// Running sums of a few long lines on the engine. A launch scans a slab of chunks, one for each group,
// and meanwhile totals the next slab, which the next launch then finds in the cache. So memory is read
// once, and no group waits for another. The first launch only totals. This follows stream.cl.

#define WAVES 4
#define STRETCH (WAVES * LANES)
#define VALUE(depth) ((WRAPPING)evaluate(ARGUMENTS 0, row, depth).x)
#define RESULT(depth) xs[evaluate(ARGUMENTS 0, row, depth).at]

/// In blocks, so that small totals are not lost in a large sum.
static inline WRAPPING sum_of(global const X* totals, long count) {
  const long block = 128;
  WRAPPING sum = 0;
  for (long first = 0; first < count; first += block) {
    WRAPPING recent = 0;
    for (long at = first; at < min(count, first + block); ++at) recent += totals[at];
    sum += recent;
  }
  return sum;
}

kernel __attribute__((reqd_work_group_size(LANES, 1, 1), intel_reqd_sub_group_size(LANES))) void scan(
    PARAMETERS global X* xs, global X* all_totals, long length, long chunk, long chunks,
    long first_part, long slab) {
  const long lane = get_local_id(0), part = first_part + get_global_id(1), row = get_global_id(2);
  global X* const totals = all_totals + row * chunks;
  // Only a line's last chunk may be short, and nothing needs its total.
  const bool has_next = part + slab < chunks - 1;
  if (TOTALS_ONLY && !has_next) return;
  const long reach = has_next ? slab * chunk : 0, end = min(length, (part + 1) * chunk);
  const WRAPPING earlier_chunks = sum_of(totals, part);
  WRAPPING settled = 0, next_settled = 0;
  long depth = part * chunk;
  while (depth + STRETCH <= end) {
    WRAPPING recent = 0, next_recent = 0;
    for (const long stop = min(end, depth + BLOCK); depth + STRETCH <= stop; depth += STRETCH) {
      const WRAPPING earlier = earlier_chunks + (settled + recent);
      WRAPPING total = 0, next_total = 0;
#pragma unroll
      for (int i = 0; i < STRETCH; i += LANES) {
        next_total += VALUE(depth + reach + i + lane);
        if (TOTALS_ONLY) continue;
        const WRAPPING sum = sub_group_scan_inclusive_add(VALUE(depth + i + lane));
        PUT(RESULT(depth + i + lane), (X)(earlier + (total + sum)));
        total += sub_group_broadcast(sum, LANES - 1);
      }
      recent += total;
      next_recent += next_total;
    }
    settled += recent;
    next_settled += next_recent;
  }
  const WRAPPING next_total = sub_group_reduce_add(next_settled);
  if (lane != 0) return;
  if (has_next) totals[part + slab] = next_total;
  for (WRAPPING recent = 0; !TOTALS_ONLY && depth < end; ++depth) {
    recent += VALUE(depth);
    RESULT(depth) = earlier_chunks + (settled + recent);
  }
}
