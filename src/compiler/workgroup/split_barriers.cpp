#include "compiler/workgroup/split_barriers.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>

#include "compiler/analysis/uniformity.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// Recomputing may take this many instructions that differ between waves, and this many in all.
constexpr unsigned most_varying_steps = 8;
constexpr unsigned most_steps = 24;

bool is_cheap(const Instruction& step) {
  if (step.getType()->isFPOrFPVectorTy()) return isa<InsertElementInst, ShuffleVectorInst>(step);
  return isa<BinaryOperator, CastInst, GetElementPtrInst, ICmpInst, SelectInst, InsertElementInst,
             ShuffleVectorInst>(step) &&
         !step.isIntDivRem();
}

bool can_recompute(const Instruction& value, function_ref<bool(const Value*)> varies) {
  SmallVector<const Instruction*> steps{&value};
  unsigned varying = 0;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    varying += varies(steps[at]) ? 1 : 0;
    if (!is_cheap(*steps[at]) || varying > most_varying_steps || at == most_steps) return false;
    for (const Value* operand : steps[at]->operand_values()) {
      const auto* step = dyn_cast<Instruction>(operand);
      if (step != nullptr && !isa<AllocaInst>(step) && !is_contained(steps, step)) {
        steps.push_back(step);
      }
    }
  }
  return true;
}

/// Walks back from each use to the definition, and notes the barriers on the way.
BitVector barriers_crossed(const Instruction& value,
                           const DenseMap<const BasicBlock*, unsigned>& numbers) {
  BitVector crossed;
  SmallPtrSet<const BasicBlock*, 16> seen;
  SmallVector<const BasicBlock*> pending;
  for (const Use& use : value.uses()) pending.push_back(block_of(use));
  while (!pending.empty()) {
    const BasicBlock* block = pending.pop_back_val();
    if (block == value.getParent() || !seen.insert(block).second) continue;
    if (const auto barrier = numbers.find(block); barrier != numbers.end()) {
      crossed.resize(numbers.size());
      crossed.set(barrier->second);
    }
    append_range(pending, predecessors(block));
  }
  return crossed;
}

BasicBlock* split_after_variables(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
    if (variable != &entry.front()) variable->moveBefore(&entry.front());
  }
  return entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca(), "start");
}

}  // namespace

Cuts cut_at_barriers(Function& function) {
  Cuts cuts;
  if (!has_barriers(function)) {
    cuts.resumes.push_back(split_after_variables(function));
    return cuts;
  }
  const Flow flow(function);
  std::optional<Uniformity> uniformity;
  if (flow.is_reducible()) uniformity.emplace(flow, Among::group);
  std::vector<Instruction*> barriers;
  for (BasicBlock* block : flow.order()) {
    for (Instruction& instruction : *block) {
      if (!is_barrier(instruction)) continue;
      barriers.push_back(&instruction);
      cuts.in_step = cuts.in_step && uniformity && !uniformity->is_partial(block);
    }
  }

  DenseMap<const BasicBlock*, unsigned> numbers;
  cuts.resumes.push_back(split_after_variables(function));
  for (Instruction* barrier : barriers) {
    cuts.resumes.push_back(barrier->getParent()->splitBasicBlock(barrier, "resume"));
    barrier->eraseFromParent();
  }
  for (const auto [number, block] : enumerate(cuts.resumes)) numbers[block] = number;

  const auto varies = [&](const Value* value) { return !uniformity || uniformity->varies(value); };
  for (Instruction& value : instructions(function)) {
    if (isa<AllocaInst>(value)) continue;
    BitVector live_at = barriers_crossed(value, numbers);
    if (live_at.empty()) continue;
    const Carried how = can_recompute(value, varies)      ? Carried::recomputed
                        : cuts.in_step && !varies(&value) ? Carried::shared
                                                          : Carried::per_wave;
    cuts.crossings.push_back({&value, how, std::move(live_at)});
  }
  return cuts;
}

}  // namespace surefoot::compiler
