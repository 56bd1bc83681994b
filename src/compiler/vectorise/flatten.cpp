// In `for (each photon) while (alive) step();` a wave starts its next photons only when the last
// of its lanes is done. As one loop, which first starts a photon if there is none and then takes a
// step, it keeps all lanes at work.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/strides.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/passes.hpp"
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

/// Whether an access in `inner` is cheap only because the lanes are in the same iteration.
bool relies_on_keeping_step(const Loop& inner, const Strides& strides) {
  const Loop& outer = *inner.getParentLoop();
  SmallSetVector<Instruction*, 32> in_step;
  for (BasicBlock* block : outer.blocks()) {
    for (Instruction& value : *block) {
      const bool is_carried =
          !inner.contains(block) || (isa<PHINode>(value) && block == inner.getHeader());
      if (is_carried && strides.of(&value)) in_step.insert(&value);
    }
  }
  for (std::size_t at = 0; at < in_step.size(); ++at) {
    for (User* user : in_step[at]->users()) {
      auto* next = cast<Instruction>(user);
      if (!outer.contains(next)) continue;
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
         lanes_may_run_apart(*outer, uniformity) && !relies_on_keeping_step(inner, strides);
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
  if (largest == nullptr) return {};
  flatten(*largest);
  compilation.notes.emplace_back("two loops as one");
  return {};
}

}  // namespace surefoot::compiler
