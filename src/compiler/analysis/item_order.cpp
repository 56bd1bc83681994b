#include "compiler/analysis/item_order.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/images/pixel_access.hpp"
#include "compiler/workgroup/barrier_kind.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// Calls of the module's own functions are judged by what those do.
bool shows_order(const Instruction& instruction) {
  if (is_barrier(instruction)) return kind_of(instruction) != BarrierKind::group;
  if (images::PixelAccess::of(instruction)) return false;
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    return call->getCalledFunction()->isDeclaration() && !isa<IntrinsicInst>(call) &&
           (!call->onlyReadsMemory() || call->isConvergent());
  }
  return !isa<FenceInst>(instruction) && (instruction.isAtomic() || instruction.isVolatile());
}

bool may_see_item_order(const Module& module) {
  std::optional<AtomicRMWInst::BinOp> reduction;
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
      if (update == nullptr) {
        if (shows_order(instruction)) return true;
      } else if (!update->use_empty() || !update->getType()->isIntegerTy() ||
                 update->getOperation() == AtomicRMWInst::Xchg ||
                 reduction.value_or(update->getOperation()) != update->getOperation()) {
        return true;
      } else {
        reduction = update->getOperation();
      }
    }
  }
  return false;
}

}  // namespace

bool may_reorder_items(const Module& module, const Compilation& compilation) {
  return !compilation.lock_step.is_needed && compilation.sub_groups.size == 0 &&
         !may_see_item_order(module);
}

bool has_relaxed_arithmetic(const Module& module) {
  return any_of(module, [](const Function& function) {
    return any_of(instructions(function), [](const Instruction& instruction) {
      return isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
    });
  });
}

}  // namespace surefoot::compiler
