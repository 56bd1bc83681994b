#include "fold_rules.hpp"
#include "folds.cl.hpp"
#include "scan.cl.hpp"
#include "scan_panels.cl.hpp"
#include "scan_slabs.cl.hpp"
#include "stream.cl.hpp"
#include "tiles.hpp"

namespace surefoot::tensor::core {
namespace {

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
/// On a GPU, an item scans a short column alone. Without panels it takes a chunk of a longer line.
constexpr Index longest_item_line = 64;
constexpr Index item_chunk = 16;
constexpr Index fewest_columns_for_panels = 8;
/// What an item holds of a panel, which then fits 32 KiB with the totals.
constexpr Index share_bytes = 64;
constexpr Index most_panels_in_chunk = 1024;

/// How a scan cuts up its lines.
struct ScanCut {
  Index chunk;
  /// The elements in a row that an item scans when its group shares a chunk, or 0 if it has its
  /// own.
  Index share = 0;
  /// The columns that a group takes together, or 0 if an item has one.
  Index strip = 0;
};

ScanCut cut_scan_for_groups(const Hold& hold, const Work& work, Index length, Index columns,
                            Index rows, bool is_dense) {
  const Index group = hold->group_size();
  if (!is_dense && length <= longest_item_line) return {.chunk = length};
  if (is_dense ? length < group : columns < fewest_columns_for_panels) return {.chunk = item_chunk};
  Index bytes = 0;
  for (const Value field : work.fields)
    bytes += static_cast<Index>(facts(work.expression.type_of(field)).size);
  const Index width = is_dense ? 1 : std::min(panel_width, group);
  const Index pieces = group / width;
  // A dense line has all of a group's items, so its panels are long enough with less.
  const Index most = std::max<Index>(share_bytes / power_of_two_for(bytes) / (is_dense ? 2 : 1), 4);
  const Index share = length <= pieces * most / 4 ? most / 4 : most;
  const Index strips = divide_up(columns, width) * rows;
  const Index units = std::max(hold->device().compute_units, 1U);
  // A line of several chunks is read twice, so it is cut only to give each unit several groups.
  const Index panels =
      strips >= units ? most_panels_in_chunk
                      : std::min(divide_up(strips * divide_up(length, pieces * share), 16 * units),
                                 most_panels_in_chunk);
  return {.chunk = panels * pieces * share, .share = share, .strip = width};
}

/// Here too, chunks are long wherever each thread has work anyway.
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
  // Which of these are dense down each column of a large matrix.
  bool loads_cross = false;
  bool stores_cross = false;
};

ScanWalk walk_for_scan(const Work& work, std::size_t axis) {
  const Runs runs = axes_by_speed(work, Favour::stores);
  ScanWalk walk{{}, joined(runs, ~only(axis)), joined(runs, only(axis))};
  const bool may_cross = !walk.depths.empty();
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

// In these three, `items` counts the rows, the chunks of a line and the columns.

void scan_in_panels(Launch& launch, const ScanWalk& walk, const ScanCut& cut, const Shape& items,
                    Index group) {
  launch.define("SHARE", cut.share);
  launch.define("WIDTH", cut.strip);
  launch.define("LOADS_CROSS", walk.columns.empty() || walk.loads_cross ? 1 : 0);
  launch.define("STORES_CROSS", walk.columns.empty() || walk.stores_cross ? 1 : 0);
  launch.run("scan", {tensor_kernels::folds, tensor_kernels::scan, tensor_kernels::scan_panels},
             Range{items[0] * items[1] * divide_up(items[2], cut.strip) * group});
}

void scan_in_strips(Launch& launch, const Work& work, const ScanWalk& walk, Index strip,
                    const Shape& items, Index lanes) {
  const bool is_crossed = walk.loads_cross || walk.stores_cross;
  const bool is_streamed =
      is_crossed &&
      streams(work, (walk.stores_cross ? walk.columns : walk.depths)[0].strides[work.at]);
  launch.define("STREAMS", is_streamed ? 1 : 0);
  launch.define("BLOCK", column_block);
  launch.define("LANES", lanes);
  launch.define("WIDEST_STRIP", widest_strip);
  launch.define("BATCH", is_crossed ? crossing_strip_batch : strip_batch);
  launch.define("STORES_CROSS", walk.stores_cross ? 1 : 0);
  launch.pass(strip);
  launch.run(
      "scan", {tensor_kernels::folds, tensor_kernels::stream, tensor_kernels::scan},
      Range{divide_up(items[2], strip) * lanes, items[1], items[0]}.in_groups_of(lanes, 1, 1));
}

void scan_by_items(Launch& launch, const ScanWalk& walk, const Shape& items, Index group) {
  // The other chunks are only a stretch or two long.
  launch.define("UNROLLS", group == 0 && walk.columns.empty() ? 1 : 0);
  launch.define("BLOCK", line_block);
  launch.run(
      "scan", {tensor_kernels::folds, tensor_kernels::scan},
      group == 0 ? Range{items[2], items[1], items[0]} : Range{count_of(items)}.padded_to(group));
}

}  // namespace

std::vector<Array> scan(const Hold& hold, Fold rule, Work work, std::size_t axis) {
  work.at = work.expression.place(c_order(work.shape));
  const Index length = work.shape[axis];
  const Index group = hold->group_size();
  const ScanWalk walk = walk_for_scan(work, axis);
  const Index columns = size_of(walk.columns);
  const Index rows = size_of(walk.rows);
  const bool is_dense = walk.columns.empty();
  if (group == 0 && is_dense && rule == Fold::sum &&
      needs_slabs(hold->device(), work, length, rows))
    return sum_in_slabs(hold, work, walk.rows, walk.depths);
  const ScanCut cut = group == 0
                          ? cut_scan_for_engine(hold->device(), length, columns, rows, is_dense)
                          : cut_scan_for_groups(hold, work, length, columns, rows, is_dense);
  const Shape items{rows, divide_up(length, cut.chunk), columns};

  const auto pass_over = [&](bool totals_only, const std::vector<Array>& earlier) {
    std::vector<Array> results = allocate_fields(hold, work, totals_only ? items : work.shape);
    Launch launch(hold, work, walk.columns, walk.rows, walk.depths);
    define_rule(launch, rule, work);
    pass_fields(launch, results, 3);
    pass_fields(launch, earlier, 2);
    launch.pass(length, cut.chunk, items[1], items[2], items[0]);
    launch.define("TOTALS_ONLY", totals_only ? 1 : 0);
    if (cut.share != 0) {
      scan_in_panels(launch, walk, cut, items, group);
    } else if (cut.strip != 0) {
      scan_in_strips(launch, work, walk, cut.strip, items, engine_lanes(hold->device()));
    } else {
      scan_by_items(launch, walk, items, group);
    }
    return results;
  };
  if (items[1] == 1) return pass_over(false, {});
  return pass_over(false, scan(hold, rule, work_on(pass_over(true, {})), 1));
}

}  // namespace surefoot::tensor::core
