#include "each.hpp"

#include <bit>

#include "each.cl.hpp"
#include "stream.cl.hpp"
#include "tiles.cl.hpp"
#include "tiles.hpp"

namespace surefoot::tensor::core {
namespace {

constexpr Index elements_per_item = 4;  // BATCH in the kernel.
/// Rows shorter than this leave most of the engine's lanes idle.
constexpr Index shortest_useful_row = 6;
/// When a load runs down the columns, a group's tile is this wide, so that it has several rows.
constexpr Index crossing_tile_width = 8;

/// If some load is scattered along the first run but dense along another, makes that the second.
bool bring_crossing_run_forward(const Work& work, Runs& runs) {
  for (Value value = 0; value < work.expression.steps().size() && runs.size() > 1; ++value) {
    for (auto run = runs.begin() + 1; run != runs.end(); ++run) {
      if (!crosses(work, value, runs[0], *run)) continue;
      std::rotate(runs.begin() + 1, run, run + 1);
      return true;
    }
  }
  return false;
}

void for_each_in_tiles(const Hold& hold, const Work& work, const Runs& runs,
                       std::string_view effect, Allocation& target) {
  const bool is_streamed = effect == store_effect && runs[0].strides[work.at] == 1 &&
                           streams(work, runs[1].strides[work.at]);
  TiledLaunch launch(hold, work, runs[0], runs[1], {runs.begin() + 2, runs.end()}, is_streamed);
  launch.define("STREAMS", is_streamed ? 1 : 0);
  launch.define("EFFECT", is_streamed ? "PUT(target[value.at], value.x)" : effect);
  launch.pass(target.argument());
  launch.run("each", {tensor_kernels::stream, tensor_kernels::tiles, tensor_kernels::each},
             launch.range());
}

void for_each_in_rows(const Hold& hold, const Work& work, Runs runs, std::string_view effect,
                      Allocation& target) {
  if (bring_crossing_run_forward(work, runs) && needs_tiles(work, runs[0], runs[1]))
    return for_each_in_tiles(hold, work, runs, effect, target);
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
  const bool is_crossed = bring_crossing_run_forward(work, rows);
  const Runs columns = take_run(rows);
  const Index items_in_row = power_of_two_for(divide_up(size_of(columns), elements_per_item));
  const Index width =
      rows.empty() ? group
                   : std::min({items_in_row, group, is_crossed ? crossing_tile_width : group});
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
