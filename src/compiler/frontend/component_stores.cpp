#include "compiler/frontend/component_stores.hpp"

#include <llvm/IR/Module.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

/// Whether `old` was loaded only for `store` to put it back with some components replaced.
bool is_put_back(const LoadInst& old, const StoreInst& store) {
  if (!old.hasOneUse() || old.getPointerOperand() != store.getPointerOperand() ||
      old.getParent() != store.getParent())
    return false;
  return none_of(make_range(std::next(old.getIterator()), store.getIterator()),
                 [](const Instruction& between) { return between.mayWriteToMemory(); });
}

bool keeps_or_replaces_each(const ShuffleVectorInst& shuffle) {
  const ArrayRef<int> mask = shuffle.getShuffleMask();
  return !shuffle.changesLength() && all_of(seq<int>(mask.size()), [&](int at) {
    return mask[at] == at || std::cmp_greater_equal(mask[at], mask.size());
  });
}

void narrow(StoreInst& store) {
  auto* merge = dyn_cast<Instruction>(store.getValueOperand());
  const auto* shuffle = dyn_cast_or_null<ShuffleVectorInst>(merge);
  if (shuffle != nullptr ? !keeps_or_replaces_each(*shuffle)
                         : !isa_and_nonnull<InsertElementInst>(merge))
    return;
  auto* old = dyn_cast<LoadInst>(merge->getOperand(0));
  Type* element = merge->getType()->getScalarType();
  if (old == nullptr || !merge->hasOneUse() || !is_put_back(*old, store) || element->isIntegerTy(1))
    return;

  IRBuilder<> builder(&store);
  const Align alignment =
      commonAlignment(store.getAlign(), store.getDataLayout().getTypeStoreSize(element));
  const auto put = [&](Value* component, Value* index) {
    Value* address = builder.CreateInBoundsGEP(element, store.getPointerOperand(),
                                               builder.CreateZExt(index, builder.getInt64Ty()));
    builder.CreateAlignedStore(component, address, alignment, store.isVolatile());
  };
  if (shuffle == nullptr) {
    put(merge->getOperand(1), merge->getOperand(2));
  } else {
    const ArrayRef<int> mask = shuffle->getShuffleMask();
    for (const auto [at, from] : enumerate(mask)) {
      if (std::cmp_less(from, mask.size())) continue;
      put(builder.CreateExtractElement(shuffle->getOperand(1), from - mask.size()),
          builder.getInt64(at));
    }
  }
  store.eraseFromParent();
  merge->eraseFromParent();
  old->eraseFromParent();
}

}  // namespace

void narrow_component_stores(Module& module) {
  for (Function& function : module) {
    for (StoreInst* store : all_of_kind<StoreInst>(function)) {
      if (store->getPointerAddressSpace() != private_space) narrow(*store);
    }
  }
}

}  // namespace surefoot::compiler
