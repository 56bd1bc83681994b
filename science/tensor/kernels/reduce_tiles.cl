// Folds each CHUNK rows of a column into a part, which a later launch folds. This follows tiles.cl.

#define TWO(i) join(FROM_STAGE(i), FROM_STAGE(i + 1))

kernel __attribute__((reqd_work_group_size(LANES, 1, 1))) void reduce(PARAMETERS TILE_PARAMETERS,
                                                                      OUTPUTS, long outputs) {
  X total_xs[WIDEST_TILE / LANES];
  Y total_ys[FIELDS > 1 ? WIDEST_TILE / LANES : 1];
  Z total_zs[FIELDS > 2 ? WIDEST_TILE / LANES : 1];
#define TOTAL(slot) \
  (Values){total_xs[slot], FIELDS > 1 ? total_ys[slot] : 0, FIELDS > 2 ? total_zs[slot] : 0, 0}
  FOR_EACH_TILE {
    STAGE_TILE
    for (long first = 0; first < height; first += CHUNK) {
      const long end = min(first + CHUNK, height), staged_end = min(end, whole_height);
      for (long y = first; y < staged_end; y += 8) {
        for (long x = 0, slot = 0; x < whole_width; x += LANES, ++slot) {
          Values total = join(join(TWO(0), TWO(2)), join(TWO(4), TWO(6)));
          if (y != first) total = join(TOTAL(slot), total);
          total_xs[slot] = total.x;
          if (FIELDS > 1) total_ys[slot] = total.y;
          if (FIELDS > 2) total_zs[slot] = total.z;
        }
      }
      for (long x = 0, slot = 0; x + lane < width; x += LANES, ++slot) {
        const bool is_begun = x < whole_width && first < staged_end;
        Values total = is_begun ? TOTAL(slot) : nothing();
        for (long y = is_begun ? staged_end : first; y < end; ++y) total = join(total, FROM_MEMORY(0));
        const long y = first;
        keep(xs, ys, zs, FROM_MEMORY(0).at + (top + first) / CHUNK * outputs, total);
      }
    }
  }
}
