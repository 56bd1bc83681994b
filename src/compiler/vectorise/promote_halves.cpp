// A float has more than twice the digits of a half, so rounding its result again changes nothing.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/vectorise/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

bool is_vector_of_halves(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->getScalarType()->isHalfTy();
}

bool computes_with_numbers(const Instruction& instruction) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    return isTriviallyVectorizable(call->getIntrinsicID()) && is_vector_of_halves(call) &&
           !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::fma},
                         call->getIntrinsicID());
  }
  return isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst>(instruction);
}

/// The same work on another type of element. `in` and `out` are the casts to and from it.
void retype(Instruction& original, Type* element, Instruction::CastOps in,
            Instruction::CastOps out) {
  IRBuilder<> builder(&original);
  Type* result = original.getType();
  if (is_vector_of_halves(&original)) result = result->getWithNewType(element);
  auto* call = dyn_cast<CallInst>(&original);
  SmallVector<Value*, 3> operands;
  for (Value* operand : call != nullptr ? call->args() : original.operands()) {
    operands.push_back(
        is_vector_of_halves(operand)
            ? builder.CreateCast(in, operand, operand->getType()->getWithNewType(element))
            : operand);
  }
  Instruction* copy = nullptr;
  if (call != nullptr) {
    copy = builder.CreateIntrinsic(result, call->getIntrinsicID(), operands);
  } else {
    copy = original.clone();
    copy->mutateType(result);
    if (!result->isFPOrFPVectorTy() && isa<SelectInst>(copy)) copy->clearSubclassOptionalData();
    for (const auto [use, operand] : zip(copy->operands(), operands)) use.set(operand);
    builder.Insert(copy);
  }
  original.replaceAllUsesWith(builder.CreateCast(out, copy, original.getType()));
  original.eraseFromParent();
}

}  // namespace

Result<void> promote_halves(Module& module, Compilation& compilation) {
  if (compilation.options.target.half_arithmetic) return {};
  LLVMContext& context = module.getContext();
  for (Instruction* instruction : all_of_kind<Instruction>(kernel_function(module))) {
    if (!is_vector_of_halves(instruction) &&
        none_of(instruction->operand_values(), is_vector_of_halves))
      continue;
    if (isa<SelectInst>(instruction)) {
      retype(*instruction, Type::getInt16Ty(context), Instruction::BitCast, Instruction::BitCast);
    } else if (computes_with_numbers(*instruction)) {
      retype(*instruction, Type::getFloatTy(context), Instruction::FPExt, Instruction::FPTrunc);
    }
  }
  return {};
}

}  // namespace surefoot::compiler
