// Does EFFECT with the `value` of each element. src/generator.hpp says what comes before this.

#define DO(name)                \
  {                             \
    const Values value = name;  \
    EFFECT;                     \
  }

// All of a batch is loaded before any is stored.
#define BATCH 4
#define DO_BATCH(NTH)                                        \
  const Values a = NTH(0), b = NTH(1), c = NTH(2), d = NTH(3); \
  DO(a) DO(b) DO(c) DO(d)
#define ACROSS(i) evaluate(ARGUMENTS first + i * width, row, 0)

#if GROUP == 0 && !defined(LANES)

kernel void each(PARAMETERS global X* target) {
  DO(evaluate(ARGUMENTS get_global_id(0), get_global_id(1), get_global_id(2)))
}

#elif GROUP == 0

// This follows stream.cl and tiles.cl.
kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void each(PARAMETERS TILE_PARAMETERS,
                                                                    global X* target) {
  FOR_EACH_TILE {
    STAGE_TILE
    for (long y = 0; y < whole_height; y += BATCH) {
      for (long x = 0; x < whole_width; x += LANES) {
        DO_BATCH(FROM_STAGE)
      }
    }
    for (long y = whole_width < width ? 0 : whole_height; y < height; ++y) {
      for (long x = y < whole_height ? whole_width : 0; x + lane < width; x += LANES)
        DO(FROM_MEMORY(0))
    }
  }
}

#else

// A group takes a tile whose rows have 1 << shift items. An item has a batch, since a GPU
// needs that many loads in flight to use its bandwidth.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void each(
    PARAMETERS global X* target, long columns, long rows, int shift, uint tiles_across) {
  const uint item = get_local_id(0), tile = get_group_id(0);
#if HAS_ROWS
  const long row = (long)(tile / tiles_across) * (GROUP >> shift) + (item >> shift);
  const int width = 1 << shift;
  const long first = (long)(tile % tiles_across) * (BATCH * width) + (item & (width - 1));
#else
  const long row = 0;
  const int width = GROUP;
  const long first = (long)tile * (BATCH * GROUP) + item;
#endif
  if (row >= rows) return;
  if (first + (BATCH - 1) * width < columns) {
    DO_BATCH(ACROSS)
  } else {
#pragma unroll 1
    for (long column = first; column < columns; column += width) DO(evaluate(ARGUMENTS column, row, 0))
  }
}

#endif
