#include "compiler/vectorise/split.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/analysis/uniformity.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr std::uint64_t most_unrolled_pieces = 16;

/// A step of no bytes, which `instsimplify` removes.
Value* second_name_for(Value* pointer, Function& function) {
  auto* definition = dyn_cast<Instruction>(pointer);
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (definition != nullptr && !isa<AllocaInst>(definition))
    builder.SetInsertPoint(&**definition->getInsertionPointAfterDef());
  return builder.Insert(
      GetElementPtrInst::CreateInBounds(builder.getInt8Ty(), pointer, builder.getInt64(0)));
}

/// LLVM 19's load-store vectoriser takes the distance between `p[i]` and `p[j]` from `j - i`, even
/// if the elements differ in type, as those of `vload2(i, p)` and `p[i + 2]` do. It does so only if
/// `p` is the very same value, so each type gets its own.
void separate_element_types(Function& function) {
  DenseMap<Value*, Type*> first_types;
  DenseMap<std::pair<Value*, Type*>, Value*> names;
  for (GetElementPtrInst* address : all_of_kind<GetElementPtrInst>(function)) {
    if (address->hasAllConstantIndices()) continue;
    Value* base = address->getPointerOperand();
    Type* type = address->getSourceElementType();
    if (first_types.try_emplace(base, type).first->second == type) continue;
    Value*& name = names[{base, type}];
    if (name == nullptr) name = second_name_for(base, function);
    address->setOperand(0, name);
  }
}

}  // namespace

void split_access(Instruction& access) {
  auto* type = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  if (type == nullptr) return;
  IRBuilder<> builder(&access);
  Type* element = type->getElementType();
  const Align alignment = commonAlignment(getLoadStoreAlignment(&access),
                                          access.getDataLayout().getTypeStoreSize(element));
  Value* whole = PoisonValue::get(type);
  for (unsigned at = 0; at < type->getNumElements(); ++at) {
    Value* address =
        builder.CreateConstInBoundsGEP1_64(element, getLoadStorePointerOperand(&access), at);
    if (isa<LoadInst>(access)) {
      whole = builder.CreateInsertElement(
          whole, builder.CreateAlignedLoad(element, address, alignment), at);
    } else {
      builder.CreateAlignedStore(builder.CreateExtractElement(access.getOperand(0), at), address,
                                 alignment);
    }
  }
  if (isa<LoadInst>(access)) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

void split_block_copy(MemIntrinsic& copy, std::uint64_t piece) {
  const auto* length = dyn_cast<ConstantInt>(copy.getLength());
  if (length == nullptr || length->isZero() || isa<MemMoveInst>(copy) || copy.isVolatile()) return;
  auto* transfer = dyn_cast<MemCpyInst>(&copy);
  piece =
      std::min(MinAlign(piece, length->getZExtValue()), copy.getDestAlign().valueOrOne().value());
  if (transfer != nullptr) piece = std::min(piece, transfer->getSourceAlign().valueOrOne().value());
  IRBuilder<> builder(&copy);
  Type* type = builder.getIntNTy(8 * piece);
  const auto move = [&](Value* index) {
    Value* value =
        transfer != nullptr
            ? builder.CreateAlignedLoad(
                  type, builder.CreateInBoundsGEP(type, transfer->getRawSource(), index),
                  Align(piece))
            : builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(copy).getValue(), type),
                                builder.getInt(APInt::getSplat(8 * piece, APInt(8, 1))));
    builder.CreateAlignedStore(value, builder.CreateInBoundsGEP(type, copy.getRawDest(), index),
                               Align(piece));
  };
  const std::uint64_t pieces = length->getZExtValue() / piece;
  if (pieces <= most_unrolled_pieces) {
    for (std::uint64_t at = 0; at < pieces; ++at) move(builder.getInt64(at));
  } else {
    BasicBlock* before = copy.getParent();
    BasicBlock* after = before->splitBasicBlock(&copy);
    before->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(before);
    emit_loop(builder, builder.getInt64(pieces), 1, move);
    builder.CreateBr(after);
  }
  copy.eraseFromParent();
}

Result<void> split_vectors(Module& module, Compilation& compilation) {
  return run_llvm_passes(module, compilation.options.target,
                         "function(scalarizer,lower-switch,early-cse,dce)");
}

Result<void> join_fields(Module& module, Compilation& compilation) {
  Function& function = kernel_function(module);
  for (MemIntrinsic* copy : all_of_kind<MemIntrinsic>(function)) {
    const auto* length = dyn_cast<ConstantInt>(copy->getLength());
    if (length != nullptr && length->getValue().ule(4 * most_unrolled_pieces))
      split_block_copy(*copy, 4);
  }
  separate_element_types(function);
  SUREFOOT_TRY(
      run_llvm_passes(module, compilation.options.target, "function(load-store-vectorizer)"));
  // A uniform number is best broadcast straight from memory.
  const CanonicalCfg cfg(function);
  const Uniformity uniformity(cfg, UniformityScope::wave);
  std::vector<LoadInst*> loads = all_of_kind<LoadInst>(function);
  std::erase_if(loads, [&](const LoadInst* load) {
    return uniformity.varies(load) || !load->isSimple() ||
           load->getType()->getScalarSizeInBits() % 8 != 0;
  });
  for (LoadInst* load : loads) split_access(*load);
  return run_llvm_passes(module, compilation.options.target, "function(instsimplify,early-cse)");
}

}  // namespace surefoot::compiler
