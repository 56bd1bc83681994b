// Kernels of OpenCL C 1.2 pass messages between groups through `volatile` memory, often with too
// few fences. That works where a core's loads keep their order, and so do its stores.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// An ordered access is cheaper than a fence, but must be of one aligned number.
template <typename Access>
void order_if_volatile(Access& access, AtomicOrdering order, Instruction* place_of_fence) {
  if (!access.isVolatile() || access.isAtomic() || access.getPointerAddressSpace() == 0 ||
      points_to_local(access.getPointerOperand()))
    return;
  Type* type = getLoadStoreType(&access);
  const std::uint64_t bits = access.getDataLayout().getTypeSizeInBits(type);
  const bool is_number = type->isIntOrPtrTy() || type->isFloatingPointTy();
  if (is_number && is_contained({8U, 16U, 32U, 64U}, bits) && access.getAlign() >= bits / 8) {
    access.setAtomic(order);
  } else {
    IRBuilder<>(place_of_fence).CreateFence(order);
  }
}

}  // namespace

Result<void> order_volatile_accesses(Module& module, Compilation& compilation) {
  if (!compilation.options.target.weak_ordering) return {};
  for (Function& function : module) {
    for (LoadInst* load : all_of_kind<LoadInst>(function))
      order_if_volatile(*load, AtomicOrdering::Acquire, load->getNextNode());
    for (StoreInst* store : all_of_kind<StoreInst>(function))
      order_if_volatile(*store, AtomicOrdering::Release, store);
  }
  return {};
}

}  // namespace surefoot::compiler
