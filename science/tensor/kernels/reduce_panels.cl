// Folds on a GPU, where a load runs down the columns and another along the rows. A group folds a chunk of
// WIDTH columns into a part of each, a panel of HEIGHT rows at a time. The staged value passes through
// local memory, so that both loads are dense. This follows join_lanes.cl.

#define LANES (GROUP / WIDTH)
#define HEIGHT (LANES * SHARE)
#define FOR_SHARE _Pragma("unroll") for (uint i = 0; i < SHARE; ++i)

// An item's element i, in the order in which it is staged.
#define STAGED_X(i) ((i * GROUP + item) / HEIGHT)
#define STAGED_Y(i) ((i * GROUP + item) % HEIGHT)

#define FOLD_PANEL(COLUMN, ROW, IS_INSIDE)                                                      \
  FOR_SHARE staged[i] = fetch(ARGUMENTS COLUMN(STAGED_X(i)), ROW(STAGED_Y(i)), depth);          \
  barrier(CLK_LOCAL_MEM_FENCE);                                                                 \
  FOR_SHARE panel[STAGED_X(i)][STAGED_Y(i)] = staged[i];                                        \
  barrier(CLK_LOCAL_MEM_FENCE);                                                                 \
  FOR_SHARE {                                                                                   \
    const uint y = i * LANES + lane;                                                            \
    const Values value = evaluate(ARGUMENTS COLUMN(x), ROW(y), depth, panel[x][y]);             \
    if (IS_INSIDE) total = join(total, value);                                                  \
  }

#define WHOLE_COLUMN(x) left + (x)
#define WHOLE_ROW(y) top + (y)
// What lies past an edge repeats the last element, and reaches nothing that is kept.
#define EDGE_COLUMN(x) min(left + (x), columns - 1)
#define EDGE_ROW(y) min(top + (y), end - 1)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void reduce(
    PARAMETERS OUTPUTS, long columns, long length, long chunk, uint strips, uint parts, long outputs) {
  local Staged panel[WIDTH][HEIGHT + 1];  // The padding keeps items out of each other's banks.
  const uint item = get_local_id(0), x = item % WIDTH, lane = item / WIDTH;
  const uint group = get_group_id(0), part = group / strips % parts;
  const long left = (long)(group % strips) * WIDTH, depth = group / strips / parts;
  const long end = min(length, (part + 1) * chunk);
  Staged staged[SHARE];
  Values total = nothing();
  long top = part * chunk;
  for (; left + WIDTH <= columns && top + HEIGHT <= end; top += HEIGHT) {
    FOLD_PANEL(WHOLE_COLUMN, WHOLE_ROW, true)
  }
  for (; top < end; top += HEIGHT) {
    FOLD_PANEL(EDGE_COLUMN, EDGE_ROW, top + y < end)
  }
  JOIN_LANES(total, lane, LANES, WIDTH)
  if (lane == 0 && left + x < columns)
    keep(xs, ys, zs, evaluate(ARGUMENTS left + x, 0, depth, (Staged)0).at + part * outputs, total);
}
