#include "each.hpp"

#include <bit>

#include "each.cl.hpp"
#include "generator.hpp"

namespace surefoot::tensor::core {
namespace {

constexpr Index elements_per_item = 4;  // BATCH in the kernel.
/// Rows shorter than this leave most of the engine's lanes idle.
constexpr Index shortest_useful_row = 6;
/// When a load runs down the columns, a group's tile is this wide, so that it has several rows.
constexpr Index crossing_tile_width = 16;
/// On the engine it goes in tiles, once the matrix is this large both ways.
constexpr Index smallest_tiled_side = 512;
/// A whole page of floats is read at a time, unless that leaves too few tiles to share out.
constexpr Index widest_tile = 1024;
constexpr Index narrowest_tile = 128;

/// If some load is scattered along the first run but dense along another, makes that the second
/// and returns the load.
std::optional<Value> bring_crossing_run_forward(const Work& work, Runs& runs) {
  const auto& steps = work.expression.steps();
  for (Value value = 0; value < steps.size() && runs.size() > 1; ++value) {
    if (!steps[value].memory || std::abs(runs[0].strides[value]) <= 1) continue;
    for (auto run = runs.begin() + 1; run != runs.end(); ++run) {
      if (std::abs(run->strides[value]) != 1) continue;
      std::rotate(runs.begin() + 1, run, run + 1);
      return value;
    }
  }
  return std::nullopt;
}

void for_each_in_tiles(const Hold& hold, const Work& work, Runs runs, Value crossing,
                       std::string_view effect, Allocation& target) {
  const DType type = work.expression.type_of(crossing);
  const Index lanes = hold->device().vector_width > 8 ? 16 : 8;
  const Index threads = std::max(hold->device().compute_units, 1U);
  const Runs columns = take_run(runs);
  const Runs rows = take_run(runs);
  Index width = widest_tile;
  while (width > narrowest_tile && 4 * threads * width * width > count_of(work.shape)) width /= 2;
  const Index height = facts(type).size > 4 ? width / 2 : width;
  const Index across = divide_up(size_of(columns), width);
  const Index down = divide_up(size_of(rows), height);
  const Index tiles = across * down * size_of(runs);
  const Index workers = std::min(tiles, threads);
  const Allocation stages(hold, type, workers * width * (height + elements_per_item));
  Launch launch(hold, work, columns, rows, runs, crossing);
  launch.define("EFFECT", effect);
  launch.define("LANES", lanes);
  launch.pass(target.argument(), stages.argument(), size_of(columns), size_of(rows), width, height,
              across, down, tiles);
  launch.run("each", {tensor_kernels::each}, Range{lanes, workers}.in_groups_of(lanes, 1));
}

void for_each_in_rows(const Hold& hold, const Work& work, Runs runs, std::string_view effect,
                      Allocation& target) {
  const std::optional<Value> crossing = bring_crossing_run_forward(work, runs);
  if (crossing && std::min(runs[0].size, runs[1].size) >= smallest_tiled_side)
    return for_each_in_tiles(hold, work, std::move(runs), *crossing, effect, target);
  const auto useful =
      std::ranges::find_if(runs, [](const Run& run) { return run.size >= shortest_useful_row; });
  const Runs columns = take_run(runs, useful == runs.end() ? 0 : useful - runs.begin());
  const Runs rows = take_run(runs);
  Launch launch(hold, work, columns, rows, runs);
  launch.define("EFFECT", effect);
  launch.pass(target.argument());
  launch.run("each", {tensor_kernels::each}, Range{size_of(columns), size_of(rows), size_of(runs)});
}

void for_each_in_groups(const Hold& hold, const Work& work, Runs rows, std::string_view effect,
                        Allocation& target) {
  const Index group = hold->group_size();
  const bool crosses = bring_crossing_run_forward(work, rows).has_value();
  const Runs columns = take_run(rows);
  const auto items_in_row = static_cast<Index>(
      std::bit_ceil<std::uint64_t>(divide_up(size_of(columns), elements_per_item)));
  const Index width =
      rows.empty() ? group : std::min({items_in_row, group, crosses ? crossing_tile_width : group});
  const Index across = divide_up(size_of(columns), width * elements_per_item);
  const Index down = divide_up(size_of(rows), group / width);
  Launch launch(hold, work, columns, rows, {});
  launch.define("EFFECT", effect);
  launch.define("HAS_ROWS", rows.empty() ? 0 : 1);
  launch.pass(target.argument(), size_of(columns), size_of(rows),
              std::countr_zero<std::uint64_t>(width), static_cast<std::uint32_t>(across));
  launch.run("each", {tensor_kernels::each}, Range{across * down * group});
}

}  // namespace

void for_each(const Hold& hold, const Work& work, std::string_view effect, Allocation& target) {
  if (count_of(work.shape) == 0) return;
  Runs runs = joined(axes_by_speed(work, Favour::stores));
  // One element shares the kernel of many.
  if (runs.empty()) runs.push_back({1, Shape(work.expression.steps().size(), 1), 0});
  (hold->group_size() == 0 ? for_each_in_rows : for_each_in_groups)(hold, work, std::move(runs),
                                                                    effect, target);
}

void store(const Hold& hold, Expression expression, Value value, Allocation& target,
           const Layout& layout) {
  Work work{std::move(expression), layout.shape, {value}};
  work.at = work.expression.place(layout);
  for_each(hold, work, store_effect, target);
}

}  // namespace surefoot::tensor::core
