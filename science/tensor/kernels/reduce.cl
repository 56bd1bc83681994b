// Folds along `depth`, which is cut into chunks. Within a chunk, 1 << shift lanes take turns.
// What is left of each output is a number of parts, which a later launch folds. This follows join_lanes.cl.

#if FOLD == PLACE_OF_EXTREME && IN_ORDER

// A lane's places rise with its rounds, so it can count those instead, in 32 bits. `extend` takes
// its operands in order.
typedef struct {
  X x;
  int round;
} Partial;

static inline Partial partial(Values value, int round) {
  const Partial alone = {value.x, round};
  return alone;
}

static inline Partial extend(Partial a, Partial b) {
  const bool b_wins = (b.x BEATS a.x) | ((b.x != b.x) & (a.x == a.x));
  a.x = b_wins ? b.x : a.x;
  a.round = b_wins ? b.round : a.round;
  return a;
}

static inline Partial add_batch(Partial total, Partial batch) {
  const bool is_earlier = batch.round < total.round;
  const Partial first = {is_earlier ? batch.x : total.x, min(batch.round, total.round)};
  const Partial second = {is_earlier ? total.x : batch.x, max(batch.round, total.round)};
  return extend(first, second);
}

#define VALUES_OF(total) (lane < count ? AT((total).round) : nothing())

#else

typedef Values Partial;
#define partial(value, round) (value)
#define extend join
#define add_batch join
#define VALUES_OF(total) (total)

#endif

#define AT(round) evaluate(ARGUMENTS column, row, first + lane + ((uint)(round) << shift))

// A batch is joined as a tree, which rounds less than a chain and waits less for results.
#define ONE(round) partial(AT(round), round)
#define TWO(round) extend(ONE(round), ONE(round + spread))
#define FOUR(round) extend(TWO(round), TWO(round + 2 * spread))
#if GROUP == 0
#define BATCH 4
#define BATCH_FROM FOUR
#else
#define BATCH 8
#define BATCH_FROM(round) extend(FOUR(round), FOUR(round + 4 * spread))
#endif

static inline __attribute__((always_inline)) Values fold_lane(PARAMETERS long column, long row,
                                                              long first, long count, long lane,
                                                              int shift) {
  Partial total = partial(nothing(), 0);
  const int rounds = count >> shift;
  const int batches = rounds / BATCH;
  // A core fetches several distant streams faster than one.
  const int spread = GROUP == 0 ? batches : 1;
#pragma unroll 1
  for (int batch = 0; batch < batches; ++batch) {
    const int round = GROUP == 0 ? batch : batch * BATCH;
    total = add_batch(total, BATCH_FROM(round));
  }
#pragma unroll 1
  for (int round = batches * BATCH; round < rounds; ++round) total = extend(total, ONE(round));
  if (lane + ((long)rounds << shift) < count) total = extend(total, ONE(rounds));
  return VALUES_OF(total);
}

#if GROUP == 0

// Dimension 0 runs along memory: over the lanes of one output, each a part, or else over outputs.
kernel void reduce(PARAMETERS OUTPUTS, long length, long chunk, long parts, long outputs) {
  const long first = get_global_id(1) * chunk, row = get_global_id(2);
  const long count = min(chunk, length - first);
#if SHIFT != 0
  const Values total = fold_lane(ARGUMENTS 0, row, first, count, get_global_id(0), SHIFT);
  const long part = (get_global_id(1) << SHIFT) + get_global_id(0);
  keep(xs, ys, zs, evaluate(ARGUMENTS 0, row, 0).at * parts + part, total);
#else
  const long column = get_global_id(0);
  const Values total = fold_lane(ARGUMENTS column, row, first, count, 0, 0);
  keep(xs, ys, zs, evaluate(ARGUMENTS column, row, 0).at + get_global_id(1) * outputs, total);
#endif
}

#else

// A group has GROUP >> shift outputs, and joins the lanes of each. Neighbouring items are lanes of
// one output if ALONG, and otherwise neighbouring outputs.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void reduce(
    PARAMETERS OUTPUTS, long length, long chunk, long parts, long outputs, int given_shift) {
  // The usual case is a constant, which saves arithmetic on every address.
  const int shift = SHIFT != 0 ? SHIFT : given_shift;
  const uint item = get_local_id(0), group = get_group_id(0), width = GROUP >> shift;
#if ALONG
  const uint lane = item & ((1 << shift) - 1), lane_step = 1, part = group % (uint)parts;
  const long output = (long)(group / (uint)parts) * width + (item >> shift);
#else
  const uint blocks = (uint)get_num_groups(0) / (uint)parts;
  const uint lane = item / width, lane_step = width, part = group / blocks;
  const long output = (long)(group % blocks) * width + (item & (width - 1));
#endif
  const long first = part * chunk;
  const long count = output < outputs ? min(chunk, length - first) : 0;
  Values total = fold_lane(ARGUMENTS 0, output, first, count, lane, shift);
  JOIN_LANES(total, lane, 1 << shift, lane_step)
  if (lane == 0 && output < outputs) {
    const long at = evaluate(ARGUMENTS 0, output, 0).at;
    keep(xs, ys, zs, ALONG ? at * parts + part : at + part * outputs, total);
  }
}

#endif
