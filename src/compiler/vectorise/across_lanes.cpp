#include "compiler/vectorise/across_lanes.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace surefoot::compiler {

using namespace llvm;
using builtins::combine;

namespace {

/// Shifting by less than this stays within 16 bytes for words, where every target is quick.
constexpr int short_shift = 4;
constexpr int no_lane = -1;

int lanes_of(const Value* vector) {
  return static_cast<int>(cast<FixedVectorType>(vector->getType())->getNumElements());
}

/// Each lane gets the value of the lane that `source` names for it, or else the identity.
Value* moved(IRBuilder<>& builder, Operator op, Value* values, function_ref<int(int)> source) {
  const int lanes = lanes_of(values);
  SmallVector<int, 64> mask;
  for (int lane = 0; lane < lanes; ++lane)
    mask.push_back(source(lane) != no_lane ? source(lane) : lanes + lane);
  return builder.CreateShuffleVector(values, builtins::identity_of(op, values->getType()), mask);
}

/// The code generator makes one instruction of this, if it is given one register.
Value* permute(IRBuilder<>& builder, Value* values, Value* indices) {
  Value* result = PoisonValue::get(values->getType());
  for (int lane = 0; lane < lanes_of(values); ++lane) {
    Value* chosen =
        builder.CreateExtractElement(values, builder.CreateExtractElement(indices, lane));
    result = builder.CreateInsertElement(result, chosen, lane);
  }
  return result;
}

}  // namespace

Value* pick_lanes(IRBuilder<>& builder, Value* values, Value* indices, const Target& target) {
  const unsigned sources = lanes_of(values);
  const unsigned lanes = lanes_of(indices);
  const unsigned bits = std::max(values->getType()->getScalarSizeInBits(), 32U);
  const unsigned width = std::min(lanes, 8 * target.vector_bytes / bits);
  const auto piece = [&](Value* vector, unsigned first) {
    return builder.CreateShuffleVector(vector, createSequentialMask(first, width, 0));
  };
  values = builder.CreateFreeze(values);
  indices = builder.CreateAnd(isa<Constant>(indices) ? indices : builder.CreateFreeze(indices),
                              sources - 1);
  SmallVector<Value*> results;
  for (unsigned to = 0; to < lanes; to += width) {
    Value* wanted = piece(indices, to);
    Value* places = builder.CreateAnd(wanted, width - 1);
    Value* result = permute(builder, piece(values, 0), places);
    for (unsigned from = width; from < sources; from += width) {
      Value* is_later = builder.CreateICmpSGE(wanted, ConstantInt::get(wanted->getType(), from));
      result =
          builder.CreateSelect(is_later, permute(builder, piece(values, from), places), result);
    }
    results.push_back(result);
  }
  return results.size() == 1 ? results.front() : concatenateVectors(builder, results);
}

Value* reduce_lanes(IRBuilder<>& builder, Operator op, Value* terms) {
  for (int half = lanes_of(terms) / 2; half > 0; half /= 2) {
    Value* low = builder.CreateShuffleVector(terms, createSequentialMask(0, half, 0));
    Value* high = builder.CreateShuffleVector(terms, createSequentialMask(half, half, 0));
    terms = combine(builder, op, low, high);
  }
  return builder.CreateExtractElement(terms, std::uint64_t{0});
}

// Hillis and Steele's scan within short runs, and Sklansky's to join those.
Value* inclusive_scan(IRBuilder<>& builder, Operator op, Value* terms) {
  for (int step = 1; step < lanes_of(terms); step *= 2) {
    const auto source = [step](int lane) {
      if (step < short_shift) return lane % short_shift >= step ? lane - step : no_lane;
      return (lane & step) != 0 ? (lane & -step) - 1 : no_lane;
    };
    terms = combine(builder, op, moved(builder, op, terms, source), terms);
  }
  return terms;
}

Value* exclusive_scan(IRBuilder<>& builder, Operator op, Value* terms) {
  Value* inclusive = inclusive_scan(builder, op, terms);
  if (op == Operator::add && terms->getType()->isIntOrIntVectorTy())
    return builder.CreateSub(inclusive, terms);
  return moved(builder, op, inclusive, [](int lane) { return lane > 0 ? lane - 1 : no_lane; });
}

}  // namespace surefoot::compiler
