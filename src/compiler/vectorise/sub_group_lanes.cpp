#include "compiler/vectorise/sub_group_lanes.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/vectorise/across_lanes.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

unsigned count_lanes(const Value* vector) {
  return cast<FixedVectorType>(vector->getType())->getNumElements();
}

Value* bits_of(IRBuilder<>& builder, Value* mask) {
  return builder.CreateBitCast(mask, builder.getIntNTy(count_lanes(mask)));
}

/// Takes a place that may be anything in a lane that is not active.
Value* within(IRBuilder<>& builder, Value* place, unsigned lanes) {
  return builder.CreateAnd(isa<Constant>(place) ? place : builder.CreateFreeze(place), lanes - 1);
}

Value* value_at(IRBuilder<>& builder, Value* values, Value* index) {
  return builder.CreateFreeze(
      builder.CreateExtractElement(values, within(builder, index, count_lanes(values))));
}

/// The value on which the active lanes agree.
Value* common_value(IRBuilder<>& builder, Value* values, Value* active) {
  if (Value* known = getSplatValue(values)) return known;
  return value_at(
      builder, values,
      builder.CreateBinaryIntrinsic(Intrinsic::cttz, bits_of(builder, active), builder.getFalse()));
}

Value* reduce_clusters(IRBuilder<>& builder, Operator op, Value* terms, Value* size) {
  const unsigned lanes = count_lanes(terms);
  for (unsigned step = 1; step < lanes; step *= 2) {
    SmallVector<int, 64> partners;
    for (unsigned lane = 0; lane < lanes; ++lane) partners.push_back(static_cast<int>(lane ^ step));
    Value* both =
        builtins::combine(builder, op, terms, builder.CreateShuffleVector(terms, partners));
    terms = builder.CreateSelect(builder.CreateICmpUGT(size, builder.getInt32(step)), both, terms);
  }
  return terms;
}

}  // namespace

bool is_uniform_sub_group_op(const Value* value) {
  const auto op = sub_group_op_of(value);
  return op == SubGroupOp::ballot || op == SubGroupOp::broadcast || op == SubGroupOp::reduce;
}

Value* apply_to_lanes(IRBuilder<>& builder, CallInst& operation,
                      function_ref<Value*(Value*)> lanes_of, Value* active, const Target& target) {
  const auto kind = sub_group_op_of(&operation);
  Value* values = lanes_of(operation.getArgOperand(0));
  const auto second = [&] { return lanes_of(operation.getArgOperand(1)); };
  if (kind == SubGroupOp::ballot) {
    return builder.CreateZExt(bits_of(builder, builder.CreateLogicalAnd(active, values)),
                              operation.getType());
  }
  if (kind == SubGroupOp::broadcast)
    return value_at(builder, values, common_value(builder, second(), active));
  if (kind == SubGroupOp::shuffle) return pick_lanes(builder, values, second(), target);

  const Operator op = builtins::operator_in(operation);
  Value* terms = builder.CreateSelect(active, values, builtins::identity_of(op, values->getType()));
  if (kind == SubGroupOp::reduce) return reduce_lanes(builder, op, terms);
  if (kind == SubGroupOp::inclusive_scan) return inclusive_scan(builder, op, terms);
  if (kind == SubGroupOp::exclusive_scan) return exclusive_scan(builder, op, terms);
  return reduce_clusters(builder, op, terms, common_value(builder, second(), active));
}

}  // namespace surefoot::compiler
