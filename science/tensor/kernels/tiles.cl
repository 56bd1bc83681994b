// On the engine, for work in which a load runs down the columns. For each tile it is first copied, in
// its own order, to a `stage` that stays in the cache. So memory is only ever read and written in long
// runs, and only a few at once.

#define TILE_PARAMETERS                                                                           \
  global Staged *stages, long columns, long rows, long tile_width, long tile_height, long across, \
      long down, long tiles

// A stage is made of blocks of LANES columns by ROWS rows, in each of which a column is dense.
#define ROWS 16
#define PITCH (tile_width + 4)  // Powers of two would share sets of the cache.
#define STAGED_AT(x, y) (stage + (y & -ROWS) * PITCH + (x & -LANES) * ROWS + (y & (ROWS - 1)))

// The item's Values in row y + i of the tile: if that is staged in the block of row y, and anywhere.
#define IN_ROW(i) left + x + lane, top + y + i, depth
#define FROM_STAGE(i) evaluate(ARGUMENTS IN_ROW(i), STAGED_AT(x, y)[lane * ROWS + i])
#define FROM_MEMORY(i) evaluate(ARGUMENTS IN_ROW(i), fetch(ARGUMENTS IN_ROW(i)))

#define FOR_EACH_TILE for (long tile = get_global_id(1); tile < tiles; tile += get_global_size(1))

// Names the tile's place and size, and stages its whole blocks.
#define FETCH(i) fetch(ARGUMENTS left + x + i, top + y + lane, depth)
#define STAGE_TILE                                                                        \
  const long lane = get_local_id(0);                                                      \
  global Staged* const stage = stages + get_global_id(1) * (PITCH * tile_height);         \
  const long left = tile % across * tile_width, top = tile / across % down * tile_height; \
  const long depth = tile / (across * down);                                              \
  const long width = min(columns - left, tile_width);                                     \
  const long height = min(rows - top, tile_height);                                       \
  const long whole_width = width / LANES * LANES, whole_height = height / ROWS * ROWS;    \
  barrier(CLK_GLOBAL_MEM_FENCE);                                                          \
  for (long x = 0; x < whole_width; x += 4) {                                             \
    for (long y = 0; y < whole_height; y += LANES) {                                      \
      const Staged a = FETCH(0), b = FETCH(1), c = FETCH(2), d = FETCH(3);                \
      global Staged* const to = STAGED_AT(x, y) + (x & (LANES - 1)) * ROWS + lane;        \
      to[0] = a, to[ROWS] = b, to[2 * ROWS] = c, to[3 * ROWS] = d;                        \
    }                                                                                     \
  }                                                                                       \
  barrier(CLK_GLOBAL_MEM_FENCE);
