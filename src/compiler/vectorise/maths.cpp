// Calls that have a vector form: LLVM's intrinsics, and the maths library's functions.

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "compiler/builtins/builtins.hpp"
#include "compiler/vectorise/wave.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

std::optional<Parts> widen_intrinsic(Wave& wave, CallInst& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (!isTriviallyVectorizable(id)) return std::nullopt;
  SmallVector<Parts, 3> operands;
  for (const Use& operand : call.args()) {
    const bool stays_scalar = isVectorIntrinsicWithScalarOpAtArg(id, operand.getOperandNo());
    if (stays_scalar && wave.varies(operand)) return std::nullopt;
    operands.push_back(stays_scalar ? Parts{operand.get()} : wave.parts(operand));
  }
  Parts results;
  for (Type* type : leaf_types(call.getType())) {
    SmallVector<Value*> arguments;
    for (const Parts& operand : operands)
      arguments.push_back(operand[results.size() % operand.size()]);
    results.push_back(wave.builder.CreateIntrinsic(wave.vector_of(type), id, arguments,
                                                   isa<FPMathOperator>(call) ? &call : nullptr));
  }
  return results;
}

std::optional<Parts> widen_library_call(Wave& wave, CallInst& call) {
  const auto variant =
      builtins::vector_variant(call.getCalledOperand()->getName(), wave.lanes, wave.target());
  if (!variant) return std::nullopt;
  IRBuilder<>& builder = wave.builder;
  Parts operands;
  SmallVector<Type*> types;
  for (Value* operand : call.args()) {
    // What a lane that is not active happens to hold could send the function down a slow path.
    Value* given = wave.vector(operand);
    operands.push_back(
        builder.CreateSelect(wave.mask(), given, ConstantFP::get(given->getType(), 1)));
    types.push_back(FixedVectorType::get(operand->getType(), variant->lanes));
  }
  auto* signature =
      FunctionType::get(FixedVectorType::get(call.getType(), variant->lanes), types, false);
  FunctionCallee callee = call.getModule()->getOrInsertFunction(variant->name, signature);
  cast<Function>(callee.getCallee())
      ->addFnAttrs(
          AttrBuilder(call.getContext(), call.getCalledFunction()->getAttributes().getFnAttrs()));

  Parts pieces;
  for (unsigned lane = 0; lane < wave.lanes; lane += variant->lanes) {
    Parts arguments;
    for (Value* operand : operands) {
      arguments.push_back(
          builder.CreateShuffleVector(operand, createSequentialMask(lane, variant->lanes, 0)));
    }
    pieces.push_back(builder.CreateCall(callee, arguments));
  }
  return Parts{pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces)};
}

}  // namespace

std::optional<Parts> widen_maths(Wave& wave, CallInst& call) {
  return call.getCalledFunction()->isIntrinsic() ? widen_intrinsic(wave, call)
                                                 : widen_library_call(wave, call);
}

}  // namespace surefoot::compiler
