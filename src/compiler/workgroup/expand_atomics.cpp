// LLVM 19's code generator expands atomics once, and leaves the exchange that it makes for a
// float's update to a pseudo-instruction. Without Arm's LSE that one loses the status of its
// exclusive store, and so the update if another core came between. Expanding twice leaves no such
// exchange.

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/codegen/target.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// A minimum or maximum seldom changes, and a load leaves its cache line to all cores.
void skip_if_unchanged(AtomicRMWInst& update) {
  IRBuilder<> builder(&update);
  LoadInst* seen =
      builder.CreateAlignedLoad(update.getType(), update.getPointerOperand(), update.getAlign());
  seen->setAtomic(AtomicOrdering::Acquire);
  Value* wanted = buildAtomicRMWValue(update.getOperation(), builder, seen, update.getValOperand());
  Instruction* changing =
      SplitBlockAndInsertIfThen(builder.CreateICmpNE(wanted, seen), &update, false);
  builder.SetInsertPoint(&update);
  PHINode* old = builder.CreatePHI(update.getType(), 2);
  update.replaceAllUsesWith(old);
  update.moveBefore(changing);
  old->addIncoming(seen, seen->getParent());
  old->addIncoming(&update, update.getParent());
}

}  // namespace

Result<void> expand_atomics(Module& module, Compilation& compilation) {
  bool has_updates = false;
  for (Function& function : module) {
    for (AtomicRMWInst* update : all_of_kind<AtomicRMWInst>(function)) {
      has_updates = true;
      using enum AtomicRMWInst::BinOp;
      if (update->getOrdering() == AtomicOrdering::AcquireRelease &&
          is_contained({Min, Max, UMin, UMax}, update->getOperation()))
        skip_if_unchanged(*update);
    }
  }
  if (!has_updates) return {};
  return run_llvm_passes(module, compilation.options.target, "function(atomic-expand)");
}

}  // namespace surefoot::compiler
