#include "fold.hpp"

#include <bit>

#include "folds.cl.hpp"
#include "generator.hpp"
#include "reduce.cl.hpp"
#include "scan.cl.hpp"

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

  if (parts > 1) {
    for (Index& stride : places.strides) stride *= cut.along ? parts : 1;
    places.shape[std::countr_zero(axes)] = parts;
    places.strides[std::countr_zero(axes)] = cut.along ? 1 : outputs;
  }
  for (Array& result : results) result.layout = places;
  return results;
}

/// If the axes are not one run, the fastest goes first and alone: that needs no divisions.
AxisSet first_to_fold(Work work, AxisSet axes) {
  if (std::popcount(axes) < 2) return axes;
  work.at = work.expression.place({});
  const Runs runs = joined(axes_by_speed(work, Favour::loads), axes);
  return runs.size() > 1 && runs[0].size >= shortest_separate_run ? runs[0].axes : axes;
}

/// The elements in a row that an item scans when its group shares a chunk, or 0 if it has its own.
Index scan_share(Index group, const Work& work, Index length, bool is_dense) {
  if (group == 0 || !is_dense || length < group) return 0;
  return work.fields.size() == 1 ? 8 : 4;  // Either way a tile fits 32 KiB.
}

Index scan_chunk(Index group, Index length, bool is_dense, Index share) {
  if (share != 0) return 8 * group * share;
  if (group != 0) return 16;
  return is_dense ? 8192 : length <= 2 * engine_rows_at_once ? length : engine_rows_at_once;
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
  const Runs runs = axes_by_speed(work, Favour::stores);
  const Runs depths = joined(runs, only(axis));
  Runs rows = joined(runs, ~only(axis));
  const bool is_dense = rows.empty() || runs[0].axes == only(axis);
  const Runs columns = is_dense ? Runs{} : take_run(rows);
  const Index length = work.shape[axis];
  const Index group = hold->group_size();
  const Index share = scan_share(group, work, length, is_dense);
  const Index chunk = scan_chunk(group, length, is_dense, share);
  const Shape items{size_of(rows), divide_up(length, chunk), size_of(columns)};

  const auto pass_over = [&](bool totals_only, const std::vector<Array>& earlier) {
    std::vector<Array> results = allocate_fields(hold, work, totals_only ? items : work.shape);
    Launch launch(hold, work, columns, rows, depths);
    define_rule(launch, rule, work);
    pass_fields(launch, results, 3);
    pass_fields(launch, earlier, 2);
    launch.pass(length, chunk, items[1], items[2], items[0]);
    launch.define("TOTALS_ONLY", totals_only ? 1 : 0);
    launch.define("SHARE", share);
    // The other chunks are only a stretch or two long.
    launch.define("UNROLLS", group == 0 && is_dense ? 1 : 0);
    launch.run("scan", {tensor_kernels::folds, tensor_kernels::scan},
               group == 0 ? Range{items[2], items[1], items[0]}
                          : Range{count_of(items) * (share == 0 ? 1 : group)}.padded_to(group));
    return results;
  };
  if (items[1] == 1) return pass_over(false, {});
  return pass_over(false, scan(hold, rule, work_on(pass_over(true, {})), 1));
}

}  // namespace surefoot::tensor::core
