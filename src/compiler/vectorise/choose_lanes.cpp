#include <llvm/IR/Module.h>

#include "compiler/analysis/item_order.hpp"
#include "compiler/analysis/spin_waits.hpp"
#include "compiler/analysis/strides.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/cost_model.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/pixels.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr std::uint64_t most_private_bytes = std::uint64_t{64} << 10;
constexpr unsigned most_instructions = 40'000;
constexpr unsigned short_kernel = 300;
/// Without rows to walk, no estimated gain has been seen to be wrong by this factor.
constexpr double surely_beats_scalar = 4;
constexpr double least_gain_with_many_streams = 2;
/// Longer kernels spend their time on arithmetic, and not on waiting for their streams.
constexpr unsigned longest_streaming_kernel = 1000;

const char* obstacle(Function& function, const CanonicalCfg& cfg) {
  if (!cfg.is_reducible()) return "a goto enters a loop";
  if (function.getInstructionCount() > most_instructions) return "it is very long";
  std::uint64_t private_bytes = 0;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
      private_bytes += size_of(*variable);
  }
  if (private_bytes > most_private_bytes) return "its private arrays are very large";
  const auto is_endless = [](const Loop* loop) { return loop->hasNoExitBlocks(); };
  return any_of(cfg.loops().getLoopsInPreorder(), is_endless) ? "a loop never ends" : nullptr;
}

bool walks_columns(Function& function, const Strides& strides) {
  return any_of(instructions(function), [&](Instruction& access) {
    if (const auto pixel = images::PixelAccess::of(access))
      return !pattern_of(*pixel, strides).in_one_row;
    return isa<LoadInst, StoreInst>(access) && getLoadStoreAddressSpace(&access) != 0 &&
           pattern_of(access, strides) == AccessPattern::scattered;
  });
}

Result<void> stay_scalar(Compilation& compilation, std::string_view reason) {
  compilation.shape.lanes = 1;
  compilation.notes.insert(compilation.notes.begin(), fmt::format("because {}", reason));
  return {};
}

/// Items that keep in step with their warp wait for each other in vector code too.
bool may_deadlock(const CanonicalCfg& cfg, const Uniformity& uniformity,
                  const Compilation& compilation) {
  return compilation.lock_step.warp_width == 0 &&
         may_spin_wait(cfg, uniformity, compilation.facts.distinct_buffers);
}

Result<void> take_lanes_of_sub_group(Function& function, const CanonicalCfg& cfg,
                                     Compilation& compilation) {
  if (const char* reason = obstacle(function, cfg)) return needs_scalar_code(reason);
  if (may_deadlock(cfg, Uniformity(cfg, UniformityScope::wave), compilation))
    return needs_scalar_code("a loop may wait for another item");
  compilation.shape.lanes = compilation.sub_groups.size;
  return {};
}

bool may_regroup(const Module& module, const Compilation& compilation) {
  return !compilation.facts.as_written && may_reorder_items(module, compilation);
}

unsigned widest_wave(const LaunchFacts& facts) {
  const unsigned row = facts.local_size[0];
  return std::min(facts.most_lanes, row != 0 ? std::bit_ceil(row) : max_lanes);
}

struct Estimate {
  unsigned lanes;
  double gain;
};

Estimate estimate(const Function& function, const CostModel& costs, const LaunchFacts& facts) {
  const unsigned row = facts.local_size[0];
  unsigned lanes = std::min(costs.best_lanes(), widest_wave(facts));
  // If a group is one wave, its values stay in registers across barriers.
  if (row == 2 * lanes && row <= 32 && has_barriers(function) &&
      function.getInstructionCount() < short_kernel)
    lanes = row;
  // Full waves of one register beat partial waves of several.
  while (facts.row_multiple % lanes != 0 && facts.row_multiple % costs.register_lanes() == 0)
    lanes /= 2;
  double gain = costs.gain(lanes);
  // An index such as `i / 8` is the same throughout a narrow wave, and a gather in a wide one.
  if (const unsigned narrow = costs.register_lanes(); lanes > narrow) {
    const double wide_gain = costs.gain_with_own_strides(lanes, facts.small);
    gain = std::max(wide_gain, costs.gain(narrow));
    if (wide_gain < gain) lanes = narrow;
  }
  const double filled =
      row != 0 ? static_cast<double>(row) / static_cast<double>(round_up(row, lanes)) : 1;
  return {lanes, lanes == 1 ? 1 : gain * filled};
}

/// As in `CodeInfo`.
std::uint32_t rival_widths(const Estimate& best, const CostModel& costs,
                           const Compilation& compilation) {
  // What the masks of partial waves cost differs widely between processors.
  const bool has_masks = compilation.facts.local_size[0] % best.lanes != 0;
  std::uint32_t widths = best.gain < surely_beats_scalar || costs.walks_rows() || has_masks ? 1 : 0;
  if (best.gain < 1 / surely_beats_scalar) return widths;
  // Fewer lanes follow fewer streams through memory, which may share the cache's sets.
  const unsigned narrowest = costs.register_lanes() / (costs.walks_rows() ? 2 : 1);
  for (unsigned lanes = std::max(narrowest, 4U); lanes <= widest_wave(compilation.facts);
       lanes *= 2)
    widths |= lanes;
  return widths | best.lanes;
}

/// Doing it again restores the function and all of `facts` but the multiple.
void exchange_with_x(Function& function, LaunchFacts& facts, unsigned axis) {
  const ImplicitArgs implicit(function);
  for (unsigned index = 0; index < field_count; ++index) {
    Argument* x = implicit.field(static_cast<Field>(index), 0);
    Argument* other = implicit.field(static_cast<Field>(index), axis);
    const auto uses_of_x = to_vector(make_pointer_range(x->uses()));
    other->replaceAllUsesWith(x);
    for (Use* use : uses_of_x) use->set(other);
    if (!facts.small) continue;
    const Attribute range_of_x = x->getAttribute(Attribute::Range);
    x->addAttr(other->getAttribute(Attribute::Range));
    other->addAttr(range_of_x);
  }
  std::swap(facts.local_size[0], facts.local_size[axis]);
  facts.row_multiple = std::max(facts.local_size[0], 1U);
}

unsigned best_axis(Module& module, const Compilation& compilation) {
  const LaunchFacts& facts = compilation.facts;
  const auto may_have_lanes = [&](unsigned axis) {
    return facts.local_size[axis] > 1 || facts.is_long[axis];
  };
  if (compilation.options.lanes == 1 || !(may_have_lanes(1) || may_have_lanes(2)) ||
      !may_regroup(module, compilation))
    return 0;
  Function& function = kernel_function(module);
  const CanonicalCfg cfg(function);
  if (obstacle(function, cfg) != nullptr) return 0;
  const auto gain_with = [&](const LaunchFacts& given) {
    const Target& target = compilation.options.target;
    const Uniformity uniformity(cfg, UniformityScope::wave);
    const Strides strides(cfg, uniformity, target.vector_bytes / 4, given.small);
    return estimate(function, CostModel(cfg, uniformity, strides, target), given).gain;
  };
  double best = clear_advantage * std::max(1.0, gain_with(facts));
  unsigned chosen = 0;
  for (const unsigned axis : {1, 2}) {
    if (!may_have_lanes(axis)) continue;
    LaunchFacts exchanged = facts;
    exchange_with_x(function, exchanged, axis);
    if (const double gain = gain_with(exchanged); gain > best) {
      best = gain;
      chosen = axis;
    }
    exchange_with_x(function, exchanged, axis);
  }
  return chosen;
}

}  // namespace

Result<void> choose_axis(Module& module, Compilation& compilation) {
  LaunchFacts& facts = compilation.facts;
  const unsigned axis = facts.fixed.empty() ? best_axis(module, compilation) : facts.lane_axis;
  if (axis == 0) return {};
  compilation.shape.lane_axis = axis;
  exchange_with_x(kernel_function(module), facts, axis);
  compilation.notes.push_back(fmt::format("along {}", "xyz"[axis]));
  return {};
}

Result<void> choose_lanes(Module& module, Compilation& compilation) {
  if (compilation.options.lanes == 1) return stay_scalar(compilation, "one lane was asked for");
  Function& function = kernel_function(module);
  const CanonicalCfg cfg(function);
  if (compilation.sub_groups.are_waves) return take_lanes_of_sub_group(function, cfg, compilation);
  if (const char* reason = obstacle(function, cfg)) return stay_scalar(compilation, reason);
  if (compilation.facts.local_size[0] == 1)
    return stay_scalar(compilation, "its rows have one item");

  const Uniformity uniformity(cfg, UniformityScope::wave);
  if (may_deadlock(cfg, uniformity, compilation))
    return stay_scalar(compilation, "a loop may wait for another item");
  const Strides strides(cfg, uniformity, compilation.options.target.vector_bytes / 4,
                        compilation.facts.small);
  compilation.shape.walks_columns = walks_columns(function, strides) ? 1 : 0;
  if (compilation.options.lanes != 0) {
    compilation.shape.lanes = std::bit_floor(std::min(compilation.options.lanes, max_lanes));
    return {};
  }
  if (compilation.facts.most_lanes == 1)
    return stay_scalar(compilation, "it has too few items for a wave on each thread");

  const CostModel costs(cfg, uniformity, strides, compilation.options.target);
  const Estimate best = estimate(function, costs, compilation.facts);
  compilation.estimated_cost = {costs.scalar_cost(), costs.scalar_cost()};
  if (const unsigned asked = compilation.facts.lanes) {
    compilation.shape.lanes = asked;
    compilation.notes.emplace_back("to be timed");
    return {};
  }
  if (may_regroup(module, compilation) && !has_relaxed_arithmetic(module))
    compilation.shape.widths = rival_widths(best, costs, compilation);
  // Scalar code follows one stream through memory where a wave would follow one for each lane.
  const bool has_many_streams = compilation.shape.walks_columns != 0 && !has_barriers(function) &&
                                !cfg.loops().empty() &&
                                function.getInstructionCount() < longest_streaming_kernel;
  const auto pays = [&](const Estimate& one) {
    return one.gain >= (has_many_streams && one.lanes > 2 ? least_gain_with_many_streams : 1);
  };
  if (!pays(best))
    return stay_scalar(compilation, "moving data into lanes would cost more than it saves");
  Estimate first = best;
  if (has_many_streams && compilation.shape.merges_groups != 0) {
    // Until it is timed, a wave follows no more streams than one group would.
    LaunchFacts narrow = compilation.facts;
    narrow.most_lanes =
        std::min(best.lanes, std::bit_ceil(compilation.merged_group[compilation.shape.lane_axis]));
    first = estimate(function, costs, narrow);
    if (!pays(first)) first = {1, 1};
    // The search doubles the width, so it needs each one on the way.
    if (compilation.shape.widths != 0)
      compilation.shape.widths |= first.lanes == 1 ? 1 : 2 * best.lanes - first.lanes;
  }
  compilation.estimated_cost.first /= first.gain;
  compilation.estimated_cost.tuned /= (compilation.shape.widths != 0 ? best : first).gain;
  if (first.lanes == 1)
    return stay_scalar(compilation, "its small groups each walk through memory");
  compilation.shape.lanes = first.lanes;
  compilation.notes.push_back(fmt::format("an estimated gain of {:.1f}", first.gain));
  return {};
}

}  // namespace surefoot::compiler
