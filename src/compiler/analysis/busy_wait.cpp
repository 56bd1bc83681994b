#include "compiler/analysis/busy_wait.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/shared_access.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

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

/// Whether it is an atomic that kernels use as a load, such as `atomic_add(p, 0)`.
bool changes_nothing(const Instruction& access) {
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&access))
    return exchange->getCompareOperand() == exchange->getNewValOperand();
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  return update != nullptr && match(update->getValOperand(), m_Zero()) &&
         is_contained(
             {AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::Or, AtomicRMWInst::Xor},
             update->getOperation());
}

bool moves_a_counter(const Instruction* access) {
  const auto* update = dyn_cast<AtomicRMWInst>(access);
  return update != nullptr && !changes_nothing(*update) &&
         is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, update->getOperation());
}

/// The instructions from which the loop's exits are computed, back to any that reads memory.
SmallSetVector<const Instruction*, 16> inputs_of_exits(const Loop& loop) {
  SmallSetVector<const Instruction*, 16> inputs;
  for (const BasicBlock* block : loop.blocks()) {
    if (loop.isLoopExiting(block)) inputs.insert(block->getTerminator());
  }
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const Instruction* step = inputs[at];
    if (step->mayReadOrWriteMemory()) continue;
    for (const Value* operand : step->operand_values()) {
      if (const auto* input = dyn_cast<Instruction>(operand)) inputs.insert(input);
    }
  }
  return inputs;
}

/// Whether it swaps a lock's free value for another. A lock-free update instead computes the new
/// value from whichever it has seen.
bool claims(const AtomicCmpXchgInst& exchange, const Loop& loop) {
  const Value* expected = exchange.getCompareOperand();
  const Value* wanted = exchange.getNewValOperand();
  return loop.isLoopInvariant(expected) || isa<Constant>(wanted) ||
         match(wanted, m_c_Or(m_Specific(expected), m_Value()));
}

/// Whether the loop's writes to shared memory are one attempt to take a lock, and any that take
/// that attempt back.
bool tries_a_lock(const Loop& loop, ArrayRef<const Instruction*> writes, const CanonicalCfg& cfg) {
  const Instruction* attempt = writes.front();
  if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(attempt) || attempt->use_empty() ||
      !(may_busy_wait(loop, cfg) || inputs_of_exits(loop).contains(attempt)))
    return false;
  if (writes.size() > 1) {
    return all_of(writes, [&](const Instruction* write) {
      return moves_a_counter(write) &&
             is_same_expression(write->getOperand(0), attempt->getOperand(0));
    });
  }
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(attempt)) return claims(*exchange, loop);
  // A loop that counts and does anything else takes jobs from a queue.
  return !moves_a_counter(attempt) ||
         (loop.getHeader()->phis().empty() && all_of(loop.blocks(), [](const BasicBlock* block) {
            return none_of(*block, IsaPred<StoreInst>);
          }));
}

/// The address at which a loop that only reads waits for a ticket that the item has drawn, or null.
/// Items that wait for a common value must leave together, so they take no lock.
const Value* awaited_with_ticket(const Loop& loop) {
  const auto inputs = inputs_of_exits(loop);
  const auto* read = find_if(inputs, [&](const Instruction* input) {
    return loop.contains(input) && isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(input) &&
           can_see_other_warps(*input) && may_be_shared(input->getOperand(0));
  });
  if (read == inputs.end()) return nullptr;
  const Value* address = (*read)->getOperand(0);
  // At a barrier, items wait until the counter that they have drawn from passes a mark.
  const bool awaits_a_mark = any_of(inputs, [&](const Instruction* input) {
    return loop.contains(input) && isa<ICmpInst>(input) && cast<ICmpInst>(input)->isRelational();
  });
  const auto is_ticket = [&](const Instruction* input) {
    return !loop.contains(input) && moves_a_counter(input) &&
           !(awaits_a_mark && is_same_expression(input->getOperand(0), address));
  };
  return any_of(inputs, is_ticket) ? address : nullptr;
}

/// The address of the lock that the loop takes, or null.
const Value* lock_taken_by(const Loop& loop, const CanonicalCfg& cfg) {
  SmallVector<const Instruction*> writes;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (writes_shared_memory(instruction) && !changes_nothing(instruction))
        writes.push_back(&instruction);
    }
  }
  if (writes.empty()) return awaited_with_ticket(loop);
  return tries_a_lock(loop, writes, cfg) ? writes.front()->getOperand(0) : nullptr;
}

/// The instructions from the loop's start to the writes that free the lock. Nothing if a path
/// leaves them in another way, enters them from the side, or meets a barrier.
SmallVector<const Instruction*> section_after(const Loop& loop, const Value* lock,
                                              const CanonicalCfg& cfg) {
  const auto releases = [&](const Instruction& instruction) {
    return !loop.contains(&instruction) && writes_shared_memory(instruction) &&
           !changes_nothing(instruction) &&
           is_same_expression(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0), lock);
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
    const Value* lock = lock_taken_by(loop, cfg);
    if (lock == nullptr) continue;
    for (const Instruction* instruction : section_after(loop, lock, cfg))
      entries.try_emplace(instruction, loop.getLoopPreheader()->getTerminator());
  }
  return entries;
}

}  // namespace surefoot::compiler
