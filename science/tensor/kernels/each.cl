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

// One load runs down the columns. For each tile it is first copied, in its own order, to a `stage`
// that stays in the cache. So memory is only ever read and written in long runs. An item reads back
// just what it wrote itself.
#define PITCH (tile_height + BATCH)  // Powers of two would share sets of the cache.
#define FETCH(i) fetch(ARGUMENTS left + x + lane, top + y + i, depth)
#define STAGED(i) stage[x * PITCH + (y + i) * LANES]
#define DOWN(i) evaluate(ARGUMENTS left + x + lane, top + y + i, depth, STAGED(i))

kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void each(
    PARAMETERS global X* target, global Staged* stages, long columns, long rows, long tile_width,
    long tile_height, long across, long down, long tiles) {
  const long lane = get_local_id(0);
  global Staged* const stage = stages + get_global_id(1) * (PITCH * tile_width) + lane;
  for (long tile = get_global_id(1); tile < tiles; tile += get_global_size(1)) {
    const long left = tile % across * tile_width, top = tile / across % down * tile_height;
    const long depth = tile / (across * down);
    const long width = min(columns - left, tile_width);
    const long height = min(rows - top, tile_height);
    const long whole_width = width / LANES * LANES, whole_height = height / BATCH * BATCH;
    for (long x = 0; x < whole_width; x += LANES) {
      for (long y = 0; y < whole_height; y += BATCH) {
        const Staged a = FETCH(0), b = FETCH(1), c = FETCH(2), d = FETCH(3);
        STAGED(0) = a, STAGED(1) = b, STAGED(2) = c, STAGED(3) = d;
      }
    }
    for (long y = 0; y < whole_height; y += BATCH) {
      for (long x = 0; x < whole_width; x += LANES) {
        DO_BATCH(DOWN)
      }
    }
    for (long y = whole_width < width ? 0 : whole_height; y < height; ++y) {
      for (long x = y < whole_height ? whole_width : 0; x + lane < width; x += LANES)
        DO(evaluate(ARGUMENTS left + x + lane, top + y, depth, FETCH(0)))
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
