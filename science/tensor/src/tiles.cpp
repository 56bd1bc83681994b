#include "tiles.hpp"

#include <algorithm>

namespace surefoot::tensor::core {
namespace {

constexpr Index smallest_tiled_side = 512;
/// A whole page of floats is read at a time, unless that leaves too few tiles to share out.
constexpr Index widest_tile = 1024;
constexpr Index narrowest_tile = 2 * lowest_tile;
constexpr Index fewest_streamed_bytes = Index{32} << 20;
constexpr Index cache_line = 64;
constexpr Index stage_padding = 4;  // As PITCH in the kernel.

std::optional<Value> first_crossing(const Work& work, const Run& columns, const Run& rows) {
  for (Value value = 0; value < work.expression.steps().size(); ++value) {
    if (crosses(work, value, columns, rows)) return value;
  }
  return std::nullopt;
}

/// Whether the step is a load that changes both ways, and does not cross.
bool load_runs_along(const Work& work, Value value, const Run& columns, const Run& rows) {
  return work.expression.steps()[value].memory && !crosses(work, value, columns, rows) &&
         columns.strides[value] != 0 && rows.strides[value] != 0;
}

bool any_runs_along(const Work& work, const Run& columns, const Run& rows) {
  for (Value value = 0; value < work.expression.steps().size(); ++value) {
    if (load_runs_along(work, value, columns, rows)) return true;
  }
  return false;
}

/// The one step that takes the value, if nothing else does.
std::optional<Value> only_user(const Work& work, Value value) {
  if (value == work.at || std::ranges::count(work.fields, value) != 0) return std::nullopt;
  const auto& steps = work.expression.steps();
  const auto uses = [&](const Step& step) { return std::ranges::count(step.inputs, value) != 0; };
  if (std::ranges::count_if(steps, uses) != 1) return std::nullopt;
  return std::ranges::find_if(steps, uses) - steps.begin();
}

}  // namespace

Index engine_lanes(const Device& device) {
  return device.vector_width > 8 ? 16 : 8;
}

bool crosses(const Work& work, Value value, const Run& columns, const Run& rows) {
  return work.expression.steps()[value].memory && std::abs(columns.strides[value]) > 1 &&
         std::abs(rows.strides[value]) == 1;
}

bool needs_tiles(const Work& work, const Run& columns, const Run& rows) {
  return std::min(columns.size, rows.size) >= smallest_tiled_side &&
         first_crossing(work, columns, rows);
}

Value value_to_stage(const Work& work, const Run& columns, const Run& rows) {
  const auto& steps = work.expression.steps();
  std::vector<bool> has_crossing(steps.size());
  std::vector<bool> runs_along(steps.size());
  for (Value value = 0; value < steps.size(); ++value) {
    has_crossing[value] = crosses(work, value, columns, rows);
    runs_along[value] = load_runs_along(work, value, columns, rows);
    for (const Value input : steps[value].inputs) {
      has_crossing[value] = has_crossing[value] || has_crossing[input];
      runs_along[value] = runs_along[value] || runs_along[input];
    }
  }
  Value staged = first_crossing(work, columns, rows).value();
  for (Value reached = staged;;) {
    const std::optional<Value> user = only_user(work, reached);
    if (!user || runs_along[*user]) return staged;
    const auto adds_one = [&](Value input) { return input != reached && has_crossing[input]; };
    if (std::ranges::any_of(steps[*user].inputs, adds_one)) staged = *user;
    reached = *user;
  }
}

bool streams(const Work& work, Index pitch) {
  const auto size = static_cast<Index>(facts(work.expression.type_of(work.fields[0])).size);
  return count_of(work.shape) * size >= fewest_streamed_bytes && pitch * size % cache_line == 0;
}

TiledLaunch::TiledLaunch(const Hold& hold, const Work& work, const Run& columns, const Run& rows,
                         const Runs& depths, bool is_streamed)
    : TiledLaunch(hold, work, columns, rows, depths, is_streamed,
                  value_to_stage(work, columns, rows)) {}

TiledLaunch::TiledLaunch(const Hold& hold, const Work& work, const Run& columns, const Run& rows,
                         const Runs& depths, bool is_streamed, Value staged)
    : Launch(hold, work, {columns}, {rows}, depths, staged), lanes_(engine_lanes(hold->device())) {
  const DType type = work.expression.type_of(staged);
  const Index threads = std::max(hold->device().compute_units, 1U);
  Index width = widest_tile;
  while (width > narrowest_tile && 4 * threads * width * width > count_of(work.shape)) width /= 2;
  const Index height = facts(type).size > 4 ? width / 2 : width;
  // Streamed stores need no long runs. If no load does either, the stage can stay in a nearer
  // cache.
  if (is_streamed && !any_runs_along(work, columns, rows)) width = narrowest_tile;
  const Index across = divide_up(columns.size, width);
  const Index down = divide_up(rows.size, height);
  const Index tiles = across * down * size_of(depths);
  groups_ = std::min(tiles, threads);
  stages_.emplace(hold, type, groups_ * height * (width + stage_padding));
  define("LANES", lanes_);
  define("WIDEST_TILE", widest_tile);
  pass(stages_->argument(), columns.size, rows.size, width, height, across, down, tiles);
}

}  // namespace surefoot::tensor::core
