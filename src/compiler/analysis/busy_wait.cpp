#include "compiler/analysis/busy_wait.hpp"

#include <llvm/ADT/SetVector.h>

#include "compiler/analysis/shared_access.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// Whether a branch of the loop depends on neither memory nor the way taken through the loop.
bool is_decided_by_counting(const Instruction& branch, const Loop& loop) {
  SmallSetVector<const Instruction*, 8> steps;
  steps.insert(&branch);
  bool counts = false;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Instruction* step = steps[at];
    const bool is_phi = isa<PHINode>(step);
    if (step->mayReadFromMemory() || (is_phi && step->getParent() != loop.getHeader()))
      return false;
    counts |= is_phi;
    for (const Value* operand : step->operand_values()) {
      if (!loop.isLoopInvariant(operand)) steps.insert(cast<Instruction>(operand));
    }
  }
  return counts;
}

bool can_see_other_warps(const Instruction& instruction) {
  return isa<FenceInst>(instruction) ||
         ((instruction.isVolatile() || instruction.isAtomic()) && !instruction.use_empty());
}

/// Whether it tries to swap a lock's free value for another.
bool tries_a_lock(const Instruction& instruction) {
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    return isa<Constant>(exchange->getCompareOperand());
  }
  const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  return update != nullptr && isa<Constant>(update->getValOperand()) &&
         is_contained({AtomicRMWInst::Xchg, AtomicRMWInst::Or}, update->getOperation());
}

/// The loop's only write to shared memory, if that tries a lock.
const Instruction* acquisition_in(const Loop& loop) {
  SmallVector<const Instruction*> writes;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (writes_shared_memory(instruction)) writes.push_back(&instruction);
    }
  }
  return writes.size() == 1 && tries_a_lock(*writes[0]) && !writes[0]->use_empty() ? writes[0]
                                                                                   : nullptr;
}

/// Looks through the phis by which a value leaves its loops.
const Value* as_defined(const Value* value) {
  while (isa<PHINode>(value) && cast<PHINode>(value)->getNumIncomingValues() == 1)
    value = cast<PHINode>(value)->getIncomingValue(0);
  return value;
}

/// Whether two values are computed alike. Both are then taken to name one lock.
bool is_same_expression(const Value* first, const Value* second, unsigned depth = 0) {
  first = as_defined(first);
  second = as_defined(second);
  if (first == second) return true;
  const auto* one = dyn_cast<Instruction>(first);
  const auto* other = dyn_cast<Instruction>(second);
  if (one == nullptr || other == nullptr || depth == 6 || isa<PHINode>(one) ||
      !one->isSameOperationAs(other))
    return false;
  return all_of(zip(one->operand_values(), other->operand_values()), [&](auto pair) {
    return is_same_expression(std::get<0>(pair), std::get<1>(pair), depth + 1);
  });
}

/// The instructions from the loop's start to the writes that free the lock. Nothing if a path
/// leaves them in another way, enters them from the side, or meets a barrier.
SmallVector<const Instruction*> section_after(const Loop& loop, const Instruction& acquisition,
                                              const CanonicalCfg& cfg) {
  const auto releases = [&](const Instruction& instruction) {
    return !loop.contains(&instruction) && writes_shared_memory(instruction) &&
           is_same_expression(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0),
                              acquisition.getOperand(0));
  };
  const auto synchronises = [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return isa<ReturnInst>(instruction) ||
           (call != nullptr && is_barrier_name(call->getCalledOperand()->getName()));
  };
  SmallVector<const Instruction*> section;
  SmallSetVector<const BasicBlock*, 8> blocks;
  blocks.insert(loop.getHeader());
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    const BasicBlock* block = blocks[at];
    if (!cfg.dominators().dominates(loop.getHeader(), block)) return {};
    for (const Instruction& instruction : *block) {
      if (synchronises(instruction)) return {};
      section.push_back(&instruction);
      if (releases(instruction)) break;
      if (instruction.isTerminator()) blocks.insert(succ_begin(block), succ_end(block));
    }
  }
  return section;
}

}  // namespace

bool may_busy_wait(const Loop& loop, const CanonicalCfg& cfg) {
  SmallVector<BasicBlock*> exiting;
  loop.getExitingBlocks(exiting);
  const auto bounds_the_loop = [&](const BasicBlock* block) {
    return cfg.dominators().dominates(block, loop.getLoopLatch()) &&
           is_decided_by_counting(*block->getTerminator(), loop);
  };
  return none_of(exiting, bounds_the_loop) && any_of(loop.blocks(), [](const BasicBlock* block) {
           return any_of(*block, can_see_other_warps);
         });
}

DenseMap<const Instruction*, Instruction*> find_critical_sections(const CanonicalCfg& cfg) {
  DenseMap<const Instruction*, Instruction*> entries;
  for (const BasicBlock* block : cfg.order()) {
    if (!cfg.loops().isLoopHeader(block) || entries.contains(&block->front())) continue;
    const Loop& loop = *cfg.loop_of(block);
    const Instruction* acquisition = acquisition_in(loop);
    if (acquisition == nullptr) continue;
    for (const Instruction* instruction : section_after(loop, *acquisition, cfg))
      entries.try_emplace(instruction, loop.getLoopPreheader()->getTerminator());
  }
  return entries;
}

}  // namespace surefoot::compiler
