// Running folds along `depth`, whose lines are cut into chunks. If there are several, a first launch keeps
// only each chunk's total; once those are scanned in turn, a second starts each chunk from the one before.
// This follows folds.cl and, with LANES, stream.cl. Where SHARE is defined, the kernel is that of scan_panels.cl.

#define SCAN_PARAMETERS                                                                   \
  OUTPUTS, global const X *earlier_xs, global const Y *earlier_ys, long length, long chunk, \
      long chunks, long columns, long rows

static inline Values pair(X x, Y y) {
  const Values value = {x, y, 0, 0};
  return value;
}

#define READ(xs, ys, at) pair(xs[at], FIELDS > 1 ? ys[at] : 0)
#define WRITE(xs, ys, at, value) (xs[at] = (value).x, FIELDS > 1 ? ys[at] = (value).y : 0)

#ifdef LANES

// On the engine, a group takes a strip of columns down a chunk, BATCH rows at a time. A column's total
// in the present BLOCK of rows is kept apart from that of the earlier ones, so that it is not lost.
#define SLOTS (WIDEST_STRIP / LANES)
#define AT(i) evaluate(ARGUMENTS left + slot * LANES, row, depth + i)

// The whole waves of the strip go without a mask.
#define FOR_EACH_SLOT(statements)             \
  for (long slot = 0; slot < slots; ++slot) { \
    statements                                \
  }                                           \
  if (has_one_more) {                         \
    const long slot = slots;                  \
    statements                                \
  }

// All the rows are loaded before any is stored.
#define SCAN_ROWS(count, KEEP)                                                                 \
  const Values recent = READ(recent_xs, recent_ys, slot);                                      \
  const Values earlier = join(READ(settled_xs, settled_ys, slot), recent);                     \
  Values totals[count] = {AT(0)};                                                              \
  _Pragma("unroll") for (int i = 1; i < count; ++i) totals[i] = join(totals[i - 1], AT(i));    \
  if (!TOTALS_ONLY) {                                                                          \
    KEEP(count)                                                                                \
  }                                                                                            \
  const Values total = join(recent, totals[count - 1]);                                        \
  WRITE(recent_xs, recent_ys, slot, total);

#define KEEP_ROWS(count)                              \
  _Pragma("unroll") for (int i = 0; i < count; ++i) { \
    const Values result = join(earlier, totals[i]);   \
    PUT(xs[AT(i).at], result.x);                      \
    if (FIELDS > 1) ys[AT(i).at] = result.y;          \
  }

// Where the results are dense down each column, a whole wave transposes its block to store it.
#define KEEP_COLUMNS(count)                                                             \
  barrier(CLK_LOCAL_MEM_FENCE);                                                         \
  _Pragma("unroll") for (int i = 0; i < count; ++i) {                                   \
    block[i * LANES + lane] = join(earlier, totals[i]).x;                               \
  }                                                                                     \
  barrier(CLK_LOCAL_MEM_FENCE);                                                         \
  X turned[count];                                                                      \
  _Pragma("unroll") for (int i = 0; i < count; ++i) {                                   \
    turned[i] = block[i / LANES * LANES * LANES + lane * LANES + i % LANES];            \
  }                                                                                     \
  _Pragma("unroll") for (int x = 0; x < LANES; ++x) {                                   \
    const long at = evaluate(ARGUMENTS strip_left + slot * LANES + x, row, depth).at;   \
    _Pragma("unroll") for (int i = 0; i < count; i += LANES) {                          \
      PUT(xs[at + i + lane], turned[i + x]);                                            \
    }                                                                                   \
  }

kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void scan(PARAMETERS SCAN_PARAMETERS,
                                                                    long strip) {
#if STORES_CROSS
  local X block[BATCH * LANES];
#endif
  X settled_xs[SLOTS], recent_xs[SLOTS];
  Y settled_ys[FIELDS > 1 ? SLOTS : 1], recent_ys[FIELDS > 1 ? SLOTS : 1];
  const long part = get_global_id(1), row = get_global_id(2);
  const long lane = get_local_id(0), strip_left = get_group_id(0) * strip, left = strip_left + lane;
  const long width = min(strip, columns - strip_left), slots = width / LANES;
  const bool has_one_more = lane < width % LANES;
  const long own = (row * chunks + part) * columns + left;
  const Values none = nothing();
  FOR_EACH_SLOT(
    Values earlier = none;
    if (!TOTALS_ONLY && part > 0) earlier = READ(earlier_xs, earlier_ys, own + slot * LANES - columns);
    WRITE(settled_xs, settled_ys, slot, earlier);
    WRITE(recent_xs, recent_ys, slot, none);
  )
  const long end = min(length, (part + 1) * chunk);
  for (long depth = part * chunk; depth < end;) {
    const long block_end = min(end, depth + BLOCK);
    for (; depth + BATCH <= block_end; depth += BATCH) {
#if STORES_CROSS
      for (long slot = 0; slot < slots; ++slot) {
        SCAN_ROWS(BATCH, KEEP_COLUMNS)
      }
      if (has_one_more) {
        const long slot = slots;
        SCAN_ROWS(BATCH, KEEP_ROWS)
      }
#else
      FOR_EACH_SLOT(SCAN_ROWS(BATCH, KEEP_ROWS))
#endif
    }
    for (; depth < block_end; ++depth) {
      FOR_EACH_SLOT(SCAN_ROWS(1, KEEP_ROWS))
    }
    FOR_EACH_SLOT(
      const Values total = join(READ(settled_xs, settled_ys, slot), READ(recent_xs, recent_ys, slot));
      WRITE(settled_xs, settled_ys, slot, total);
      WRITE(recent_xs, recent_ys, slot, none);
      if (TOTALS_ONLY) keep(xs, ys, zs, own + slot * LANES, total);
    )
  }
}

#elif !defined(SHARE)

// An item takes a chunk.
#define STRETCH 16
#define STEP(depth)                                                  \
  {                                                                  \
    const Values value = evaluate(ARGUMENTS column, row, depth);     \
    total = join(total, value);                                      \
    if (!TOTALS_ONLY) keep(xs, ys, zs, value.at, join(earlier, total)); \
  }

kernel void scan(PARAMETERS SCAN_PARAMETERS) {
#if GROUP == 0
  const long column = get_global_id(0), part = get_global_id(1), row = get_global_id(2);
#else
  const long item = get_global_id(0);
  const long column = item % columns, part = item / columns % chunks, row = item / columns / chunks;
  if (row >= rows) return;
#endif
  const long own = (row * chunks + part) * columns + column;
  Values earlier = nothing();
  if (!TOTALS_ONLY && part > 0) earlier = READ(earlier_xs, earlier_ys, own - columns);
  // Each stretch and each BLOCK has a total of its own. So small values are not lost in a large sum,
  // and a processor can work on several stretches at once.
  Values settled = earlier, recent = nothing();
  const long end = min(length, (part + 1) * chunk);
  long depth = part * chunk;
  for (; UNROLLS && depth + STRETCH <= end; depth += STRETCH) {
    Values total = nothing();
#if FOLD == SUM && FIELDS == 1 && !TOTALS_ONLY
    // One store for the stretch, since stores are what holds a sum back.
    WRAPPING sums[STRETCH];
#pragma unroll
    for (int i = 0; i < STRETCH; ++i) {
      total = join(total, evaluate(ARGUMENTS column, row, depth + i));
      sums[i] = total.x;
    }
    vstore16((WRAPPING)earlier.x + vload16(0, sums), 0,
             (global WRAPPING*)xs + evaluate(ARGUMENTS column, row, depth).at);
#else
#pragma unroll
    for (int i = 0; i < STRETCH; ++i) STEP(depth + i)
#endif
    recent = join(recent, total);
    earlier = join(settled, recent);
    if (((depth + STRETCH) & (BLOCK - 1)) == 0) settled = earlier, recent = nothing();
  }
  Values total = nothing();
  for (; depth < end; ++depth) STEP(depth)
  earlier = join(earlier, total);
  if (TOTALS_ONLY) keep(xs, ys, zs, own, earlier);
}

#endif
