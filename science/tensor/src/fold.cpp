#include "fold.hpp"

#include <bit>

#include "fold_rules.hpp"
#include "folds.cl.hpp"
#include "join_lanes.cl.hpp"
#include "reduce.cl.hpp"
#include "reduce_panels.cl.hpp"
#include "reduce_tiles.cl.hpp"
#include "tiles.cl.hpp"
#include "tiles.hpp"

namespace surefoot::tensor::core {
namespace {

// No lane joins more than 64 batches in a row, so rounding errors grow only with the
// logarithm of the count.
constexpr Index values_per_lane = 64;
constexpr Index engine_values_per_lane = 256;
constexpr Index loads_in_flight = 8;
/// A shorter run is not worth a launch of its own.
constexpr Index shortest_separate_run = 32;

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

/// Each output's parts are a whole set of outputs apart.
struct Parts {
  std::vector<Array> fields;
  Index count;
};

Parts fold_in_tiles(const Hold& hold, Fold rule, const Work& work, const Run& columns,
                    const Run& rows, const Runs& depths) {
  const Index outputs = columns.size * size_of(depths);
  const Index parts = divide_up(rows.size, lowest_tile);
  std::vector<Array> results = allocate_fields(hold, work, {outputs * parts});
  TiledLaunch launch(hold, work, columns, rows, depths);
  define_rule(launch, rule, work);
  pass_fields(launch, results, 3);
  launch.define("CHUNK", lowest_tile);
  launch.pass(outputs);
  launch.run("reduce", {tensor_kernels::folds, tensor_kernels::tiles, tensor_kernels::reduce_tiles},
             launch.range());
  return {std::move(results), parts};
}

Parts fold_in_panels(const Hold& hold, Fold rule, const Work& work, const Run& columns,
                     const Run& rows, const Runs& depths) {
  const Index group = hold->group_size();
  const Index width = std::min(panel_width, group);
  const Index height = group / width * loads_in_flight;
  const Index strips = divide_up(columns.size, width);
  const Index all_panels = strips * divide_up(rows.size, height) * size_of(depths);
  const Index enough_groups = 32 * Index{std::max(hold->device().compute_units, 1U)};
  const Index chunk =
      height * std::clamp<Index>(all_panels / enough_groups, 1, values_per_lane / loads_in_flight);
  const Index outputs = columns.size * size_of(depths);
  const Index parts = divide_up(rows.size, chunk);
  std::vector<Array> results = allocate_fields(hold, work, {outputs * parts});
  Launch launch(hold, work, {columns}, {rows}, depths, value_to_stage(work, columns, rows));
  define_rule(launch, rule, work);
  pass_fields(launch, results, 3);
  launch.define("WIDTH", width);
  launch.define("SHARE", loads_in_flight);
  launch.pass(columns.size, rows.size, chunk, static_cast<std::uint32_t>(strips),
              static_cast<std::uint32_t>(parts), outputs);
  launch.run("reduce",
             {tensor_kernels::folds, tensor_kernels::join_lanes, tensor_kernels::reduce_panels},
             Range{strips * parts * size_of(depths) * group});
  return {std::move(results), parts};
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
  if (const auto across = take_tiled_run(work, folded, kept)) {
    auto [results, parts] =
        (group == 0 ? fold_in_tiles : fold_in_panels)(hold, rule, work, *across, folded[0], kept);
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
  launch.run("reduce", {tensor_kernels::folds, tensor_kernels::join_lanes, tensor_kernels::reduce},
             range);
  return as_parts(std::move(results), std::move(places), axes, parts, cut.along);
}

/// If the axes are not one run, the fastest goes first and alone: that needs no divisions.
AxisSet first_to_fold(Work work, AxisSet axes) {
  if (std::popcount(axes) < 2) return axes;
  work.at = work.expression.place({});
  const Runs runs = joined(axes_by_speed(work, Favour::loads), axes);
  return runs.size() > 1 && runs[0].size >= shortest_separate_run ? runs[0].axes : axes;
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

}  // namespace surefoot::tensor::core
