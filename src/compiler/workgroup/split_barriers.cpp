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

bool can_rematerialise(const Instruction& value, function_ref<bool(const Value*)> varies) {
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

BarrierSplit split_at_barriers(Function& function, bool warps_take_turns) {
  BarrierSplit split;
  split.kinds.push_back(BarrierKind::warp);
  if (!has_barriers(function)) {
    split.region_entries.push_back(split_after_variables(function));
    return split;
  }
  const CanonicalCfg cfg(function);
  std::optional<Uniformity> uniformity;
  if (cfg.is_reducible()) uniformity.emplace(cfg, UniformityScope::group);
  split.is_convergent = !warps_take_turns;
  std::vector<Instruction*> barriers;
  for (BasicBlock* block : cfg.order()) {
    for (Instruction& instruction : *block) {
      if (!is_barrier(instruction)) continue;
      barriers.push_back(&instruction);
      split.kinds.push_back(kind_of(instruction));
      split.is_convergent = split.is_convergent && uniformity && !uniformity->is_partial(block);
    }
  }

  DenseMap<const BasicBlock*, unsigned> numbers;
  split.region_entries.push_back(split_after_variables(function));
  for (Instruction* barrier : barriers) {
    split.region_entries.push_back(barrier->getParent()->splitBasicBlock(barrier, "resume"));
    barrier->eraseFromParent();
  }
  for (const auto [number, block] : enumerate(split.region_entries)) numbers[block] = number;

  const auto varies = [&](const Value* value) { return !uniformity || uniformity->varies(value); };
  for (Instruction& value : instructions(function)) {
    if (isa<AllocaInst>(value)) continue;
    BitVector live_at = barriers_crossed(value, numbers);
    if (live_at.empty()) continue;
    const Storage storage = can_rematerialise(value, varies)         ? Storage::rematerialised
                            : split.is_convergent && !varies(&value) ? Storage::shared
                                                                     : Storage::per_wave;
    split.live_values.push_back({&value, storage, std::move(live_at)});
  }
  return split;
}

}  // namespace surefoot::compiler
