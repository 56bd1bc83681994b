#include "compiler/workgroup/barrier_kind.hpp"

#include <llvm/IR/CFG.h>

#include "compiler/analysis/canonical_cfg.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

std::uint64_t constant_operand(const Instruction& barrier, unsigned index) {
  return cast<ConstantInt>(barrier.getOperand(index))->getZExtValue();
}

}  // namespace

void create_barrier(IRBuilder<>& builder, BarrierKind kind, unsigned position) {
  create_barrier(builder, ".lock_step",
                 {builder.getInt32(static_cast<unsigned>(kind)), builder.getInt32(position)});
}

BarrierKind kind_of(const Instruction& barrier) {
  if (cast<CallInst>(barrier).arg_empty()) return BarrierKind::group;
  return static_cast<BarrierKind>(constant_operand(barrier, 0));
}

void restore_barrier_order(Function& function) {
  const CanonicalCfg cfg(function);
  // For each block, the least position of a barrier that lies ahead of it.
  std::vector<std::uint64_t> first(cfg.order().size(), UINT64_MAX);
  const auto first_from = [&](const BasicBlock* block) { return first[cfg.index(block)]; };
  for (BasicBlock* block : reverse(cfg.order())) {
    std::uint64_t least = UINT64_MAX;
    for (const BasicBlock* next : successors(block)) least = std::min(least, first_from(next));
    for (const Instruction& instruction : *block) {
      if (is_barrier(instruction) && kind_of(instruction) != BarrierKind::group)
        least = std::min(least, constant_operand(instruction, 1));
    }
    // In reverse post-order, a branch's second successor comes before its first.
    auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    if (branch != nullptr && branch->isConditional() &&
        first_from(branch->getSuccessor(0)) < first_from(branch->getSuccessor(1))) {
      branch->setCondition(IRBuilder<>(branch).CreateNot(branch->getCondition()));
      branch->swapSuccessors();
    }
    first[cfg.index(block)] = least;
  }
}

}  // namespace surefoot::compiler
