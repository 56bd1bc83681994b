#include "fold.hpp"

#include <bit>

#include "folds.cl.hpp"
#include "reduce.cl.hpp"
#include "reduce_tiles.cl.hpp"
#include "scan.cl.hpp"
#include "scan_slabs.cl.hpp"
#include "stream.cl.hpp"
#include "tiles.cl.hpp"
#include "tiles.hpp"

namespace surefoot::tensor::core {
namespace {

// No lane joins more than 64 batches in a row, so rounding errors grow only with the
// logarithm of the count.
constexpr Index values_per_lane = 64;
constexpr Index engine_values_per_lane = 256;
/// On the engine each of these rows is a stream, and a core prefetches only so many.
constexpr Index engine_rows_at_once = 16;
constexpr Index loads_in_flight = 8;
/// A shorter run is not worth a launch of its own.
constexpr Index shortest_separate_run = 32;
/// The engine's scans add no more than this many totals in a row, at any level.
constexpr Index totals_in_a_row = 512;
/// The engine scans a dense line in blocks of so many values, and a column in blocks of these rows.
constexpr Index line_block = 16 * totals_in_a_row;
constexpr Index column_block = 256;
/// Of the columns that a thread of the engine scans together. Shorter runs of memory are slow, and
/// the totals of more would leave the nearest cache.
constexpr Index narrowest_strip = 512;
constexpr Index widest_strip = 2048;
constexpr Index fewest_columns_for_strips = 64;
/// The rows that a strip takes at once. Where loads or stores run down the columns, they fill a
/// cache line.
constexpr Index strip_batch = 4;
constexpr Index crossing_strip_batch = 16;
/// What a thread sums of a long line in one launch. The cache holds it until the next.
constexpr Index slab_chunk_bytes = Index{2} << 20;
constexpr Index fewest_slabs = 4;

void define_rule(Launch& launch, Fold rule, const Work& work) {
  static constexpr std::array names{"SUM",     "PRODUCT",          "SCALED_PRODUCT",   "EXTREME",
                                    "EXTREME", "PLACE_OF_EXTREME", "PLACE_OF_EXTREME", "MOMENTS"};
  const TypeFacts& type = facts(work.expression.type_of(work.fields[0]));
  const bool seeks_least = rule == Fold::min || rule == Fold::argmin;
  const bool seeks_most = rule == Fold::max || rule == Fold::argmax;
  const bool multiplies = rule == Fold::product || rule == Fold::scaled_product;
  launch.define("FOLD", names[static_cast<std::size_t>(rule)]);
  launch.define("FIELDS", std::ssize(work.fields));
  launch.define("WRAPPING", type.wrapping);
  launch.define("BEATS", seeks_least ? "<" : ">");
  launch.define("START", seeks_least  ? type.highest
                         : seeks_most ? type.lowest
                         : multiplies ? "1"
                                      : "0");
}

std::vector<Array> allocate_fields(const Hold& hold, const Work& work, const Shape& shape) {
  std::vector<Array> arrays;
  arrays.reserve(work.fields.size());
  for (const Value field : work.fields) {
    arrays.push_back(allocate(hold, work.expression.type_of(field), shape));
  }
  return arrays;
}

void pass_fields(Launch& launch, const std::vector<Array>& arrays, std::size_t parameters) {
  for (std::size_t field = 0; field < parameters; ++field) {
    launch.pass(field < arrays.size() ? memory_of(arrays[field])->argument() : Argument(nullptr));
  }
}

Work work_on(const std::vector<Array>& arrays) {
  Work work{{}, arrays[0].layout.shape};
  for (const Array& array : arrays) {
    work.fields.push_back(work.expression.load(memory_of(array), array.layout));
  }
  return work;
}

Index power_of_two_for(Index count) {
  return static_cast<Index>(std::bit_ceil<std::uint64_t>(count));
}

/// How one launch cuts up the values of each output.
struct Cut {
  bool along;  ///< Whether neighbouring items work on one output.
  Index lanes;
  Index chunk;
};

/// `inner` is the count of outputs that are neighbours in memory, or 1 if an output's values are.
Cut cut_for_engine(const Device& device, Index length, Index inner) {
  const Index lanes = device.vector_width > 8 ? 32 : 16;
  if (inner < lanes / 2 && length >= 4 * lanes)
    return {true, lanes, lanes * engine_values_per_lane};
  return {false, 1,
          inner < lanes / 2 || length <= 2 * engine_rows_at_once ? length : engine_rows_at_once};
}

Cut cut_for_groups(const Hold& hold, Index length, Index inner, Index outputs) {
  const Index group = hold->group_size();
  constexpr Index widest = 64;
  const Index width = std::min({power_of_two_for(inner), widest, group});
  // Joining lanes costs barriers, so where there is work for all, each takes as much as it may.
  const Index enough_items = hold->device().compute_units * 16 * group;
  const Index share = std::clamp(outputs * length / std::max<Index>(enough_items, 1),
                                 loads_in_flight, values_per_lane);
  const Index least =
      inner == 1 ? std::min(power_of_two_for(divide_up(length, loads_in_flight)), Index{32}) : 1;
  const Index lanes =
      std::min(std::max(power_of_two_for(divide_up(length, share)), least), group / width);
  return {inner == 1, lanes, lanes * values_per_lane};
}

/// Gives the results their shape: the outputs' `places`, with the parts along the lowest of `axes`.
std::vector<Array> as_parts(std::vector<Array> results, Layout places, AxisSet axes, Index parts,
                            bool are_neighbours) {
  if (parts > 1) {
    const Index outputs = count_of(places.shape);
    for (Index& stride : places.strides) stride *= are_neighbours ? parts : 1;
    places.shape[std::countr_zero(axes)] = parts;
    places.strides[std::countr_zero(axes)] = are_neighbours ? 1 : outputs;
  }
  for (Array& result : results) result.layout = places;
  return results;
}

/// If loads disagree on whether `folded` or one of `kept` is dense, takes that one out.
std::optional<Run> take_tiled_run(const Work& work, const Runs& folded, Runs& kept) {
  const auto found = std::ranges::find_if(kept, [&](const Run& run) {
    return folded.size() == 1 && needs_tiles(work, run, folded[0]) &&
           needs_tiles(work, folded[0], run);
  });
  if (found == kept.end()) return std::nullopt;
  return take_run(kept, found - kept.begin())[0];
}

/// Folds along `axes` as far as one launch goes. What is left lies along the lowest of them.
std::vector<Array> fold_once(const Hold& hold, Fold rule, Work work, AxisSet axes) {
  Layout places = c_order(collapsed(work.shape, axes));
  work.at = work.expression.place(places);
  const Runs runs = axes_by_speed(work, Favour::loads);
  const Runs folded = joined(runs, axes);
  Runs kept = joined(runs, ~axes);
  const Index length = size_of(folded);
  const Index outputs = size_of(kept);
  const Index inner = kept.empty() || (runs[0].axes & axes) != 0 ? 1 : kept[0].size;

  const Index group = hold->group_size();
  if (const auto across = group == 0 ? take_tiled_run(work, folded, kept) : std::nullopt) {
    const Index parts = divide_up(length, lowest_tile);
    std::vector<Array> results = allocate_fields(hold, work, {outputs * parts});
    TiledLaunch launch(hold, work, *across, folded[0], kept);
    define_rule(launch, rule, work);
    pass_fields(launch, results, 3);
    launch.define("CHUNK", lowest_tile);
    launch.pass(outputs);
    launch.run("reduce",
               {tensor_kernels::folds, tensor_kernels::tiles, tensor_kernels::reduce_tiles},
               launch.range());
    return as_parts(std::move(results), std::move(places), axes, parts, false);
  }
  const Cut cut = group == 0 ? cut_for_engine(hold->device(), length, inner)
                             : cut_for_groups(hold, length, inner, outputs);
  const Index chunks = divide_up(length, cut.chunk);
  const Index parts = group == 0 ? chunks * cut.lanes : chunks;
  std::vector<Array> results = allocate_fields(hold, work, {outputs * parts});

  const Runs columns = group == 0 && !cut.along ? take_run(kept) : Runs{};
  const int shift = std::countr_zero<std::uint64_t>(cut.lanes);
  Launch launch(hold, work, columns, kept, folded);
  define_rule(launch, rule, work);
  const bool counts_places = work.expression.steps()[work.fields.back()].kind == Step::Kind::place;
  launch.define("IN_ORDER", counts_places && folded.size() == 1 ? 1 : 0);
  pass_fields(launch, results, 3);
  launch.pass(length, cut.chunk, parts, outputs);
  Range range{cut.along ? cut.lanes : size_of(columns), chunks, size_of(kept)};
  launch.define("SHIFT", group == 0 || cut.lanes == group ? shift : 0);
  if (group != 0) {
    launch.define("ALONG", cut.along ? 1 : 0);
    launch.pass(shift);
    range = Range{divide_up(outputs, group / cut.lanes) * chunks * group};
  }
  launch.run("reduce", {tensor_kernels::folds, tensor_kernels::reduce}, range);
  return as_parts(std::move(results), std::move(places), axes, parts, cut.along);
}

/// If the axes are not one run, the fastest goes first and alone: that needs no divisions.
AxisSet first_to_fold(Work work, AxisSet axes) {
  if (std::popcount(axes) < 2) return axes;
  work.at = work.expression.place({});
  const Runs runs = joined(axes_by_speed(work, Favour::loads), axes);
  return runs.size() > 1 && runs[0].size >= shortest_separate_run ? runs[0].axes : axes;
}

/// How a scan cuts up its lines.
struct ScanCut {
  Index chunk;
  /// The elements in a row that an item scans when its group shares a chunk, or 0 if it has its
  /// own.
  Index share = 0;
  /// The columns that a group of the engine takes together, or 0 if an item has one.
  Index strip = 0;
};

ScanCut cut_scan_for_groups(Index group, const Work& work, Index length, bool is_dense) {
  if (!is_dense || length < group) return {.chunk = 16};
  const Index share = work.fields.size() == 1 ? 8 : 4;  // Either way a tile fits 32 KiB.
  return {.chunk = 8 * group * share, .share = share};
}

/// A line of several chunks is read twice, so chunks are long wherever each thread has work anyway.
ScanCut cut_scan_for_engine(const Device& device, Index length, Index columns, Index rows,
                            bool is_dense) {
  const Index threads = std::max(device.compute_units, 1U);
  if (is_dense) return {.chunk = rows >= 2 * threads ? totals_in_a_row * line_block : line_block};
  if (length <= 2 * engine_rows_at_once) return {.chunk = length};
  if (columns < fewest_columns_for_strips) return {.chunk = engine_rows_at_once};
  // As many for each thread, if they are then wide enough.
  const Index fewest = divide_up(columns, widest_strip);
  const Index even = divide_up(divide_up(fewest * rows, threads) * threads, rows);
  const Index strips = std::max(fewest, std::min(even, columns / narrowest_strip));
  const Index lanes = engine_lanes(device);
  return {.chunk = strips * rows >= threads ? totals_in_a_row * column_block : column_block,
          .strip = divide_up(columns, strips * lanes) * lanes};
}

Index slab_chunk(const Work& work) {
  return slab_chunk_bytes / static_cast<Index>(facts(work.expression.type_of(work.fields[0])).size);
}

/// Whether the lines are too few for a thread to take whole ones, and too long for the caches.
bool needs_slabs(const Device& device, const Work& work, Index length, Index lines) {
  const Index threads = std::max(device.compute_units, 1U);
  return lines < 2 * threads && length >= fewest_slabs * threads * slab_chunk(work);
}

/// Running sums along `depths`, in which the result is dense. See kernels/scan_slabs.cl.
std::vector<Array> sum_in_slabs(const Hold& hold, const Work& work, const Runs& rows,
                                const Runs& depths) {
  const Index length = size_of(depths);
  const Index lines = size_of(rows);
  const Index chunk = slab_chunk(work);
  const Index chunks = divide_up(length, chunk);
  const Index lanes = engine_lanes(hold->device());
  const Index slab = divide_up(std::max(hold->device().compute_units, 1U), lines);
  std::vector<Array> results = allocate_fields(hold, work, work.shape);
  const std::vector<Array> totals = allocate_fields(hold, work, {lines, chunks});
  for (Index first = -slab; first < chunks; first += slab) {
    Launch launch(hold, work, {}, rows, depths);
    define_rule(launch, Fold::sum, work);
    launch.define("TOTALS_ONLY", first < 0 ? 1 : 0);
    launch.define("BLOCK", line_block);
    launch.define("LANES", lanes);
    launch.define("STREAMS", streams(work, lines == 1 ? 0 : length) ? 1 : 0);
    pass_fields(launch, results, 1);
    pass_fields(launch, totals, 1);
    launch.pass(length, chunk, chunks, first, slab);
    launch.run("scan", {tensor_kernels::stream, tensor_kernels::scan_slabs},
               Range{lanes, std::min(slab, chunks - first), lines}.in_groups_of(lanes, 1, 1));
  }
  return results;
}

/// How a scan goes through its shape.
struct ScanWalk {
  Runs columns;  ///< The lines that go side by side, or none if each is dense and goes alone.
  Runs rows;
  Runs depths;
  // On the engine, which of these are dense down each column of a large matrix.
  bool loads_cross = false;
  bool stores_cross = false;
};

ScanWalk walk_for_scan(const Work& work, std::size_t axis, bool is_on_engine) {
  const Runs runs = axes_by_speed(work, Favour::stores);
  ScanWalk walk{{}, joined(runs, ~only(axis)), joined(runs, only(axis))};
  const bool may_cross = is_on_engine && !walk.depths.empty();
  if (!walk.rows.empty() && runs[0].axes != only(axis)) {
    walk.columns = take_run(walk.rows);
    walk.loads_cross = may_cross && needs_tiles(work, walk.columns[0], walk.depths[0]);
  } else if (may_cross && work.fields.size() == 1) {
    // The lines of a transposed operand are the columns of its memory.
    const auto found = std::ranges::find_if(walk.rows, [&](const Run& run) {
      return needs_tiles(work, walk.depths[0], run) && !needs_tiles(work, run, walk.depths[0]);
    });
    walk.stores_cross = found != walk.rows.end();
    if (walk.stores_cross) walk.columns = take_run(walk.rows, found - walk.rows.begin());
  }
  return walk;
}

}  // namespace

std::vector<Array> fold(const Hold& hold, Fold rule, Work work, AxisSet axes) {
  const Shape goal = collapsed(work.shape, axes);
  for (;;) {
    const AxisSet first = first_to_fold(work, axes);
    std::vector<Array> results = fold_once(hold, rule, std::move(work), first);
    if (results[0].layout.shape == goal) return results;
    work = work_on(results);
  }
}

std::vector<Array> scan(const Hold& hold, Fold rule, Work work, std::size_t axis) {
  work.at = work.expression.place(c_order(work.shape));
  const Index length = work.shape[axis];
  const Index group = hold->group_size();
  const ScanWalk walk = walk_for_scan(work, axis, group == 0);
  const Index columns = size_of(walk.columns);
  const Index rows = size_of(walk.rows);
  const bool is_dense = walk.columns.empty();
  if (group == 0 && is_dense && rule == Fold::sum &&
      needs_slabs(hold->device(), work, length, rows))
    return sum_in_slabs(hold, work, walk.rows, walk.depths);
  const bool is_crossed = walk.loads_cross || walk.stores_cross;
  const bool is_streamed =
      is_crossed &&
      streams(work, (walk.stores_cross ? walk.columns : walk.depths)[0].strides[work.at]);
  const ScanCut cut = group == 0
                          ? cut_scan_for_engine(hold->device(), length, columns, rows, is_dense)
                          : cut_scan_for_groups(group, work, length, is_dense);
  const Shape items{rows, divide_up(length, cut.chunk), columns};

  const auto pass_over = [&](bool totals_only, const std::vector<Array>& earlier) {
    std::vector<Array> results = allocate_fields(hold, work, totals_only ? items : work.shape);
    Launch launch(hold, work, walk.columns, walk.rows, walk.depths);
    define_rule(launch, rule, work);
    pass_fields(launch, results, 3);
    pass_fields(launch, earlier, 2);
    launch.pass(length, cut.chunk, items[1], items[2], items[0]);
    launch.define("TOTALS_ONLY", totals_only ? 1 : 0);
    launch.define("STREAMS", is_streamed ? 1 : 0);
    launch.define("SHARE", cut.share);
    // The other chunks are only a stretch or two long.
    launch.define("UNROLLS", group == 0 && is_dense ? 1 : 0);
    launch.define("BLOCK", cut.strip == 0 ? line_block : column_block);
    Range range{items[2], items[1], items[0]};
    if (group != 0) {
      range = Range{count_of(items) * (cut.share == 0 ? 1 : group)}.padded_to(group);
    } else if (cut.strip != 0) {
      const Index lanes = engine_lanes(hold->device());
      launch.define("LANES", lanes);
      launch.define("WIDEST_STRIP", widest_strip);
      launch.define("BATCH", is_crossed ? crossing_strip_batch : strip_batch);
      launch.define("STORES_CROSS", walk.stores_cross ? 1 : 0);
      launch.pass(cut.strip);
      range = Range{divide_up(items[2], cut.strip) * lanes, items[1], items[0]}.in_groups_of(lanes,
                                                                                             1, 1);
    }
    launch.run("scan", {tensor_kernels::folds, tensor_kernels::stream, tensor_kernels::scan},
               range);
    return results;
  };
  if (items[1] == 1) return pass_over(false, {});
  return pass_over(false, scan(hold, rule, work_on(pass_over(true, {})), 1));
}

}  // namespace surefoot::tensor::core
