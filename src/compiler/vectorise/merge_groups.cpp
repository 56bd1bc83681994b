// Programs for CPUs often ask for groups of one item or a few, which cannot fill a wave. Items that
// share no memory and no barrier need their group only for its ids. Those follow from the global
// id, so the groups can be merged, and a wave can lie across them.

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/item_order.hpp"
#include "compiler/vectorise/passes.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In instructions. Each trial simplifies the kernel once more.
constexpr unsigned longest_tried = 10'000;
/// Code that starts out slower has lost uniform values, and wider waves seldom make up for that.
constexpr double most_early_loss = 1.05;

void merge(Compilation& compilation) {
  compilation.merged_group = compilation.facts.local_size;
  compilation.facts.ignore_groups(compilation.facts.ungrouped);
  compilation.shape.merges_groups = 1;
  compilation.notes.emplace_back("across groups");
}

/// The cost of an item, as the next passes would estimate it. Nothing if the kernel could see
/// the order of its items.
std::optional<ItemCost> cost_in_trial(const Module& original, Compilation trial,
                                      PlanWaves plan_waves) {
  const auto module = CloneModule(original);
  trial.facts.lanes = 0;
  if (!plan_waves(*module, trial) || !may_reorder_items(*module, trial)) return std::nullopt;
  return trial.estimated_cost;
}

bool is_better_merged(const Module& module, const Compilation& compilation, PlanWaves plan_waves) {
  if (compilation.options.lanes == 1 || module.getInstructionCount() > longest_tried) return false;
  Compilation merged = compilation;
  merge(merged);
  const auto cost = cost_in_trial(module, merged, plan_waves);
  if (!cost) return false;
  // Groups of one item have no uniform values to lose.
  if (compilation.options.lanes != 0 || std::ranges::count(compilation.facts.local_size, 1) == 3)
    return true;
  const auto apart = cost_in_trial(module, compilation, plan_waves);
  return apart && cost->tuned != 0 && clear_advantage * cost->tuned < apart->tuned &&
         cost->first < most_early_loss * apart->first;
}

}  // namespace

void merge_groups(const Module& module, Compilation& compilation, PlanWaves plan_waves) {
  const LaunchFacts& facts = compilation.facts;
  if (facts.may_merge_groups &&
      (!facts.fixed.empty() || is_better_merged(module, compilation, plan_waves)))
    merge(compilation);
}

}  // namespace surefoot::compiler
