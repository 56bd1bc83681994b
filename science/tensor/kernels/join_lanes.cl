// On a GPU, joins the `total` of each of an output's `lanes` into that of lane 0. They are `lane_step`
// items apart, and a power of two. This follows folds.cl.

#define JOIN_LANES(total, lane, lanes, lane_step)                \
  local X shared_xs[GROUP];                                      \
  local Y shared_ys[FIELDS > 1 ? GROUP : 1];                     \
  local Z shared_zs[FIELDS > 2 ? GROUP : 1];                     \
  for (uint apart = (lanes) / 2; apart > 0; apart /= 2) {        \
    const uint own = get_local_id(0);                            \
    if (lane >= apart && lane < 2 * apart) {                     \
      shared_xs[own] = total.x;                                  \
      if (FIELDS > 1) shared_ys[own] = total.y;                  \
      if (FIELDS > 2) shared_zs[own] = total.z;                  \
    }                                                            \
    barrier(CLK_LOCAL_MEM_FENCE);                                \
    if (lane < apart) {                                          \
      const uint partner = own + apart * lane_step;              \
      Values other = nothing();                                  \
      other.x = shared_xs[partner];                              \
      if (FIELDS > 1) other.y = shared_ys[partner];              \
      if (FIELDS > 2) other.z = shared_zs[partner];              \
      total = join(total, other);                                \
    }                                                            \
  }
