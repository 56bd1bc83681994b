// A short row fills the same lanes in every wave, so its masks end up constant. LLVM keeps such a
// store masked, which takes AMD's processors much longer than storing its pieces.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

void unmask(IntrinsicInst& store) {
  Value* values = store.getArgOperand(0);
  const auto* mask = dyn_cast<ConstantVector>(store.getArgOperand(3));
  if (mask == nullptr || !all_of(mask->operand_values(), IsaPred<ConstantInt>)) return;
  const APInt stored = possiblyDemandedEltsInMask(store.getArgOperand(3));
  unsigned first = 0;
  unsigned count = 0;
  if (!stored.isShiftedMask(first, count)) return;
  Type* element = values->getType()->getScalarType();
  const Align alignment =
      commonAlignment(cast<ConstantInt>(store.getArgOperand(2))->getAlignValue(),
                      first * store.getDataLayout().getTypeStoreSize(element));
  IRBuilder<> builder(&store);
  Value* run = builder.CreateShuffleVector(values, createSequentialMask(first, count, 0));
  Value* address = builder.CreateConstGEP1_32(element, store.getArgOperand(1), first);
  builder.CreateAlignedStore(run, address, alignment)->setAAMetadata(store.getAAMetadata());
  store.eraseFromParent();
}

}  // namespace

Result<void> unmask_stores(Module& module, Compilation& compilation) {
  if (compilation.options.target.fast_masked_stores) return {};
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(kernel_function(module))) {
    if (call->getIntrinsicID() == Intrinsic::masked_store) unmask(*call);
  }
  return {};
}

}  // namespace surefoot::compiler
