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

/// The code generator makes one instruction of this, if it is given one register.
Value* permute(IRBuilder<>& builder, Value* values, Value* indices) {
  Value* result = PoisonValue::get(values->getType());
  for (unsigned lane = 0; lane < count_lanes(values); ++lane) {
    Value* chosen =
        builder.CreateExtractElement(values, builder.CreateExtractElement(indices, lane));
    result = builder.CreateInsertElement(result, chosen, lane);
  }
  return result;
}

Value* shuffle(IRBuilder<>& builder, Value* values, Value* indices, const Target& target) {
  const unsigned lanes = count_lanes(values);
  const unsigned width = std::min(lanes, target.vector_bytes / 4);
  const auto piece = [&](Value* vector, unsigned first) {
    return builder.CreateShuffleVector(vector, createSequentialMask(first, width, 0));
  };
  values = builder.CreateFreeze(values);
  indices = within(builder, indices, lanes);
  SmallVector<Value*> results;
  for (unsigned to = 0; to < lanes; to += width) {
    Value* wanted = piece(indices, to);
    Value* places = builder.CreateAnd(wanted, width - 1);
    Value* result = permute(builder, piece(values, 0), places);
    for (unsigned from = width; from < lanes; from += width) {
      Value* is_later = builder.CreateICmpSGE(wanted, ConstantInt::get(wanted->getType(), from));
      result =
          builder.CreateSelect(is_later, permute(builder, piece(values, from), places), result);
    }
    results.push_back(result);
  }
  return results.size() == 1 ? results.front() : concatenateVectors(builder, results);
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
  if (kind == SubGroupOp::shuffle) return shuffle(builder, values, second(), target);

  const Operator op = builtins::operator_in(operation);
  Value* terms = builder.CreateSelect(active, values, builtins::identity_of(op, values->getType()));
  if (kind == SubGroupOp::reduce) return reduce_lanes(builder, op, terms);
  if (kind == SubGroupOp::inclusive_scan) return inclusive_scan(builder, op, terms);
  if (kind == SubGroupOp::exclusive_scan) return exclusive_scan(builder, op, terms);
  return reduce_clusters(builder, op, terms, common_value(builder, second(), active));
}

}  // namespace surefoot::compiler
