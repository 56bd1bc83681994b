// In `for (each photon) while (alive) step();` a wave starts its next photons only when the last
// of its lanes is done. As one loop, which first starts a photon if there is none and then takes a
// step, it keeps all lanes at work. A kernel with one photon for each item first gets such an outer
// loop, over the items of a row.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/strides.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/refill.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In instructions. The rest of the outer loop may then run in every step, so it must be smaller.
constexpr unsigned shortest_step = 100;
constexpr unsigned step_over_rest = 4;

unsigned instructions_in(const Loop& loop) {
  unsigned size = 0;
  for (const BasicBlock* block : loop.blocks()) size += block->size();
  return size;
}

/// Whether an access in `inner` is cheap only because the lanes are in the same iteration of it,
/// and of the loop around it. Where there is none, a loop over items is meant.
bool relies_on_keeping_step(const Loop& inner, const Uniformity& uniformity,
                            const Strides& strides) {
  const Loop* outer = inner.getParentLoop();
  const auto is_in_outer = [&](const Instruction* value) {
    return outer != nullptr ? outer->contains(value) : uniformity.varies(value);
  };
  SmallSetVector<Instruction*, 32> in_step;
  for (Instruction& value : instructions(inner.getHeader()->getParent())) {
    const bool is_carried = inner.contains(&value)
                                ? isa<PHINode>(value) && value.getParent() == inner.getHeader()
                                : is_in_outer(&value);
    if (is_carried && strides.of(&value)) in_step.insert(&value);
  }
  for (std::size_t at = 0; at < in_step.size(); ++at) {
    for (User* user : in_step[at]->users()) {
      auto* next = cast<Instruction>(user);
      if (!inner.contains(next) && !is_in_outer(next)) continue;
      if (getLoadStorePointerOperand(next) == in_step[at] && inner.contains(next) &&
          pattern_of(*next, strides) != AccessPattern::scattered)
        return true;
      if (strides.of(next)) in_step.insert(next);
    }
  }
  return false;
}

bool is_waterfall(const Loop& loop) {
  return any_of(*loop.getHeader(), [](const Instruction& step) { return is_vote(&step); });
}

bool gains_from_flattening(const Loop& inner, const Uniformity& uniformity,
                           const Strides& strides) {
  const Loop* outer = inner.getParentLoop();
  if (outer == nullptr || !uniformity.diverges(&inner) || is_waterfall(inner) ||
      is_waterfall(*outer))
    return false;
  const unsigned step = instructions_in(inner);
  return step >= shortest_step && step >= step_over_rest * (instructions_in(*outer) - step) &&
         lanes_may_run_apart(*outer, uniformity) &&
         !relies_on_keeping_step(inner, uniformity, strides);
}

/// Lanes that wait for the longest of several random walks are idle for most of the time.
bool gains_from_refilling(const Loop& loop, const Uniformity& uniformity, const Strides& strides) {
  const unsigned step = instructions_in(loop);
  return uniformity.diverges(&loop) && ends_at_random(loop, uniformity) &&
         2 * step >= loop.getHeader()->getParent()->getInstructionCount() &&
         !relies_on_keeping_step(loop, uniformity, strides);
}

void flatten(const Loop& inner) {
  const Loop& outer = *inner.getParentLoop();
  Function& function = *inner.getHeader()->getParent();
  std::vector<AllocaInst*> variables = demote_everything(function);
  IRBuilder<> builder(function.getContext());
  AllocaInst* under_way = create_variable(function, builder.getInt1Ty(), "under_way");
  variables.push_back(under_way);
  BasicBlock* step = BasicBlock::Create(function.getContext(), "step", &function);
  BasicBlock* again = BasicBlock::Create(function.getContext(), "again", &function);
  BranchInst::Create(step, again);  // With two latches, LLVM would nest the loops again.
  const auto lead = [&](BasicBlock* from, const Loop& loop, BasicBlock* to) {
    builder.SetInsertPoint(from->getTerminator());
    builder.CreateStore(builder.getInt1(&loop == &inner), under_way);
    from->getTerminator()->replaceSuccessorWith(loop.getHeader(), to);
  };
  BasicBlock* inner_latch = inner.getLoopLatch();
  BasicBlock* outer_latch = outer.getLoopLatch();
  lead(outer.getLoopPreheader(), outer, step);
  lead(outer_latch, outer, again);
  lead(inner_latch, inner, again);
  builder.SetInsertPoint(step);
  builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), under_way), inner.getHeader(),
                       outer.getHeader());
  promote(function, variables);
}

Result<void> refill(Module& module, Compilation& compilation, BasicBlock& header) {
  Function& function = kernel_function(module);
  loop_over_row(function, compilation);
  // What all items share would otherwise come to differ between the lanes.
  SUREFOOT_TRY(run_llvm_passes(module, compilation.options.target, "function(loop-mssa(licm))"));
  const CanonicalCfg cfg(function);
  flatten(*cfg.loop_of(&header));
  compilation.notes.emplace_back("each lane takes its next item at once");
  return {};
}

}  // namespace

Result<void> flatten_loops(Module& module, Compilation& compilation) {
  const CanonicalCfg cfg(kernel_function(module));
  if (cfg.loops().empty()) return {};
  const Uniformity uniformity(cfg, UniformityScope::wave);
  const Strides strides(cfg, uniformity, compilation.shape.lanes, compilation.facts.small);
  const Loop* largest = nullptr;
  for (const Loop* loop : cfg.loops().getLoopsInPreorder()) {
    if ((largest == nullptr || instructions_in(*loop) > instructions_in(*largest)) &&
        gains_from_flattening(*loop, uniformity, strides))
      largest = loop;
  }
  if (largest != nullptr) {
    flatten(*largest);
    compilation.notes.emplace_back("two loops as one");
    return {};
  }
  for (const Loop* loop : cfg.loops()) {
    if (gains_from_refilling(*loop, uniformity, strides) &&
        may_loop_over_row(module, compilation, uniformity))
      return refill(module, compilation, *loop->getHeader());
  }
  return {};
}

}  // namespace surefoot::compiler
