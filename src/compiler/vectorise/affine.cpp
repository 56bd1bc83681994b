// Values that have a stride stay scalar: only their first lane is computed, and any check.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/vectorise/wave.hpp"
#include "compiler/vectorise/wave_ops.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

class AffineBuilder {
 public:
  AffineBuilder(Wave& wave, Instruction& instruction)
      : wave_(wave),
        builder_(wave.builder),
        instruction_(instruction),
        holds_(builder_.getTrue()) {}

  AffineValue build() {
    const Stride stride = wave_.strides.of(&instruction_).value();
    Value* result = nullptr;
    switch (stride.rule) {
      case Stride::Rule::same:
        result = same();
        break;
      case Stride::Rule::window:
        result = window(stride.step);
        break;
      case Stride::Rule::ends:
        result = ends(stride.step);
        break;
      case Stride::Rule::choice:
        result = choice(stride.step);
        break;
    }
    return {result, holds_};
  }

 private:
  void require(Value* condition) {
    if (condition == builder_.getTrue()) return;
    holds_ =
        holds_ == builder_.getTrue() ? condition : builder_.CreateLogicalAnd(holds_, condition);
  }

  Value* first(Value* operand) {
    const AffineValue known = wave_.affine(operand);
    require(known.holds);
    return known.first;
  }

  /// How far the last lane is from the first.
  Value* span(Type* type, std::int64_t step) const {
    return ConstantInt::getSigned(type, step * (wave_.lanes - 1));
  }

  Value* last(Value* operand) {
    Value* start = wave_.affine(operand).first;
    return builder_.CreateAdd(start, span(start->getType(), wave_.strides.of(operand)->step));
  }

  Value* extend(const Window& window, Value* source, Type* type) {
    Value* low = builder_.CreateTrunc(source, builder_.getIntNTy(window.bits));
    return builder_.CreateShl(builder_.CreateIntCast(low, type, window.is_signed), window.shift);
  }

  /// The first lane may not be active, so the promises of the original do not hold for it.
  Instruction* copy_with(function_ref<Value*(Value*)> operand_for) {
    Instruction* copy = instruction_.clone();
    for (Use& operand : copy->operands()) operand.set(operand_for(operand));
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUBImplyingAttrsAndMetadata();
    return builder_.Insert(copy, instruction_.getName());
  }

  Value* same() {
    if (is_wave_op(&instruction_, WaveOp::lane)) return builder_.getInt32(0);
    if (isa<ZExtInst>(instruction_))
      return builder_.CreateSExt(first(instruction_.getOperand(0)), instruction_.getType());
    if (const auto* sum = dyn_cast<PossiblyDisjointInst>(&instruction_); sum && sum->isDisjoint()) {
      Value* left = first(sum->getOperand(0));
      return builder_.CreateAdd(left, first(sum->getOperand(1)));
    }
    const auto* address = dyn_cast<GetElementPtrInst>(&instruction_);
    return copy_with([&](Value* operand) {
      const auto window = address != nullptr && wave_.varies(operand)
                              ? wave_.strides.harmless_window(*address, operand)
                              : std::nullopt;
      return window ? extend(*window, first(window->source), operand->getType()) : first(operand);
    });
  }

  Value* window(std::int64_t step) {
    const Window window = as_window(&instruction_).value();
    Type* type = instruction_.getType();
    Value* start = extend(window, first(window.source), type);
    require(builder_.CreateICmpEQ(
        builder_.CreateSub(extend(window, last(window.source), type), start), span(type, step)));
    return start;
  }

  Value* ends(std::int64_t step) {
    Value* input = instruction_.getOperand(wave_.varies(instruction_.getOperand(0)) ? 0 : 1);
    Value* low = first(input);
    Value* high = last(input);
    require(builder_.CreateIsNotNeg(builder_.CreateOr(low, high)));
    Value* divisor = nullptr;
    if (instruction_.isIntDivRem()) {
      Value* given = instruction_.getOperand(1);
      divisor = builder_.CreateBinaryIntrinsic(Intrinsic::smax, given,
                                               ConstantInt::get(given->getType(), 1));
      require(builder_.CreateICmpEQ(divisor, given));
    }
    const auto at = [&](Value* end) {
      return copy_with([&](Value* operand) {
        return operand == input ? end : divisor != nullptr ? divisor : operand;
      });
    };
    Value* start = at(low);
    require(
        builder_.CreateICmpEQ(builder_.CreateSub(at(high), start), span(start->getType(), step)));
    return start;
  }

  Value* choice(std::int64_t step) {
    auto& select = cast<SelectInst>(instruction_);
    Value* condition = select.getCondition();
    Value* all = condition;
    if (wave_.varies(condition)) {
      Value* set = wave_.bits(builder_.CreateFreeze(wave_.vector(condition)));
      all = builder_.CreateICmpEQ(set, Constant::getAllOnesValue(set->getType()));
      require(builder_.CreateOr(all, builder_.CreateIsNull(set)));
    }
    const auto arm = [&](Value* value) {
      AffineValue known = wave_.affine(value);
      if (wave_.strides.of(value)->step != step) known.holds = builder_.getFalse();
      return known;
    };
    const AffineValue yes = arm(select.getTrueValue());
    const AffineValue no = arm(select.getFalseValue());
    require(builder_.CreateSelect(all, yes.holds, no.holds));
    return builder_.CreateSelect(all, yes.first, no.first);
  }

  Wave& wave_;
  IRBuilder<>& builder_;
  Instruction& instruction_;
  Value* holds_;
};

}  // namespace

AffineValue widen_affine(Wave& wave, Instruction& instruction) {
  return AffineBuilder(wave, instruction).build();
}

}  // namespace surefoot::compiler
