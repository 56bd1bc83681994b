#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/vectorise/wave.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

using Wide = std::optional<Parts>;

class Arithmetic : public InstVisitor<Arithmetic, Wide> {
 public:
  explicit Arithmetic(Wave& wave) : wave_(wave), builder_(wave.builder) {}

  Wide visitInstruction(Instruction& /*instruction*/) { return std::nullopt; }
  Wide visitCallInst(CallInst& call) { return widen_maths(wave_, call); }
  Wide visitUnaryOperator(UnaryOperator& operation) { return part_by_part(operation); }
  Wide visitCmpInst(CmpInst& comparison) { return part_by_part(comparison); }
  Wide visitFreezeInst(FreezeInst& freeze) { return part_by_part(freeze); }
  Wide visitCastInst(CastInst& conversion) { return part_by_part(conversion); }

  Wide visitBinaryOperator(BinaryOperator& operation) {
    const auto* constant = dyn_cast<ConstantInt>(operation.getOperand(1));
    if (!operation.isIntDivRem() ||
        (constant != nullptr && !constant->isZero() && !constant->isMinusOne())) {
      return part_by_part(operation);
    }
    if (Value* result = divide_by_uniform(operation)) return Parts{result};
    const Parts dividends = wave_.parts(operation.getOperand(0));
    Parts results;
    for (const auto [dividend, divisor] :
         zip_equal(dividends, wave_.parts(operation.getOperand(1)))) {
      results.push_back(divide(operation.getOpcode(), dividend, divisor));
    }
    return results;
  }

  Wide visitSelectInst(SelectInst& select) {
    Value* condition = select.getCondition();
    const Parts conditions =
        wave_.varies(condition) ? wave_.parts(condition) : take_apart(builder_, condition);
    const Parts yes = wave_.parts(select.getTrueValue());
    Parts results = wave_.parts(select.getFalseValue());
    for (std::size_t at = 0; at < results.size(); ++at) {
      results[at] = builder_.CreateSelect(conditions[at % conditions.size()], yes[at], results[at]);
    }
    return results;
  }

  Wide visitGetElementPtrInst(GetElementPtrInst& address) {
    if (address.getType()->isVectorTy()) return std::nullopt;
    SmallVector<Value*> operands;
    for (Value* operand : address.operand_values())
      operands.push_back(wave_.varies(operand) ? wave_.vector(operand) : operand);
    return Parts{builder_.CreateGEP(address.getSourceElementType(), operands[0],
                                    ArrayRef(operands).drop_front())};
  }

  Wide visitBitCastInst(BitCastInst& conversion) {
    const Parts inputs = wave_.parts(conversion.getOperand(0));
    const auto types = leaf_types(conversion.getType());
    if (inputs.size() == types.size()) return part_by_part(conversion);
    const unsigned from = conversion.getSrcTy()->getScalarSizeInBits();
    const unsigned to = conversion.getDestTy()->getScalarSizeInBits();
    if (std::max(from, to) % std::min(from, to) != 0) return std::nullopt;
    const auto integers = [&](unsigned bits) { return wave_.vector_of(builder_.getIntNTy(bits)); };
    const auto input = [&](unsigned bit) {
      return builder_.CreateBitCast(inputs[bit / from], integers(from));
    };
    Parts results;
    for (unsigned bit = 0; results.size() < types.size(); bit += to) {
      Value* result =
          builder_.CreateZExtOrTrunc(builder_.CreateLShr(input(bit), bit % from), integers(to));
      for (unsigned more = from; more < to; more += from) {
        result = builder_.CreateOr(
            result, builder_.CreateShl(builder_.CreateZExt(input(bit + more), integers(to)), more));
      }
      results.push_back(builder_.CreateBitCast(result, wave_.vector_of(types[0])));
    }
    return results;
  }

  Wide visitExtractElementInst(ExtractElementInst& extract) {
    const Parts elements = wave_.parts(extract.getVectorOperand());
    Value* result = elements[0];
    for (unsigned at = 1; at < elements.size(); ++at)
      result = if_index(extract.getIndexOperand(), at, elements[at], result);
    return Parts{result};
  }

  Wide visitInsertElementInst(InsertElementInst& insert) {
    Parts elements = wave_.parts(insert.getOperand(0));
    Value* element = wave_.vector(insert.getOperand(1));
    for (unsigned at = 0; at < elements.size(); ++at)
      elements[at] = if_index(insert.getOperand(2), at, element, elements[at]);
    return elements;
  }

  Wide visitShuffleVectorInst(ShuffleVectorInst& shuffle) {
    Parts inputs = wave_.parts(shuffle.getOperand(0));
    inputs.append(wave_.parts(shuffle.getOperand(1)));
    Parts results;
    for (const int from : shuffle.getShuffleMask()) {
      results.push_back(from < 0 ? PoisonValue::get(inputs[0]->getType()) : inputs[from]);
    }
    return results;
  }

  Wide visitExtractValueInst(ExtractValueInst& extract) {
    Value* whole = extract.getAggregateOperand();
    const Parts parts = wave_.parts(whole);
    return Parts(ArrayRef(parts).slice(first_leaf(whole->getType(), extract.getIndices()),
                                       leaf_types(extract.getType()).size()));
  }

  Wide visitInsertValueInst(InsertValueInst& insert) {
    Parts parts = wave_.parts(insert.getAggregateOperand());
    copy(wave_.parts(insert.getInsertedValueOperand()),
         parts.begin() + first_leaf(insert.getType(), insert.getIndices()));
    return parts;
  }

 private:
  Parts part_by_part(Instruction& scalar) {
    SmallVector<Parts, 2> operands;
    for (Value* operand : scalar.operand_values()) operands.push_back(wave_.parts(operand));
    Parts results;
    for (Type* type : leaf_types(scalar.getType())) {
      Instruction* wide = scalar.clone();
      wide->dropUnknownNonDebugMetadata();
      wide->mutateType(wave_.vector_of(type));
      for (Use& operand : wide->operands())
        operand.set(operands[operand.getOperandNo()][results.size()]);
      results.push_back(builder_.Insert(wide, scalar.getName()));
    }
    return results;
  }

  /// Vector units have no integer division. A double holds any quotient of 32 bits exactly enough,
  /// and does not trap in a lane that is not active.
  Value* divide(Instruction::BinaryOps opcode, Value* dividend, Value* divisor) {
    Type* type = dividend->getType();
    const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    if (type->getScalarSizeInBits() > 32) return divide_long(opcode, is_signed, dividend, divisor);
    Type* doubles = wave_.vector_of(builder_.getDoubleTy());
    const auto real = [&](Value* value) {
      return is_signed ? builder_.CreateSIToFP(value, doubles)
                       : builder_.CreateUIToFP(value, doubles);
    };
    Value* top = real(dividend);
    Value* ratio = builder_.CreateFDiv(top, real(divisor));
    Value* quotient =
        is_signed ? builder_.CreateFPToSI(ratio, type) : builder_.CreateFPToUI(ratio, type);
    if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
    return builder_.CreateSub(dividend, builder_.CreateMul(quotient, divisor));
  }

  /// Multiplies by the reciprocal. Half a unit more in the dividend changes no quotient, and
  /// outweighs the rounding. Null if the lanes may differ in their divisor, or the dividend is too
  /// long.
  Value* divide_by_uniform(BinaryOperator& operation) {
    Value* divisor = operation.getOperand(1);
    const KnownBits known = computeKnownBits(operation.getOperand(0), operation.getDataLayout());
    const bool is_short = known.isNonNegative() && known.countMaxActiveBits() < 32;
    if (wave_.varies(divisor) || divisor->getType()->isVectorTy() ||
        (known.getBitWidth() > 32 && !is_short))
      return nullptr;
    const auto opcode = operation.getOpcode();
    const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    Type* real = builder_.getDoubleTy();
    Value* reciprocal = wave_.splat(builder_.CreateFDiv(
        ConstantFP::get(real, 1),
        is_signed ? builder_.CreateSIToFP(divisor, real) : builder_.CreateUIToFP(divisor, real)));
    Value* dividend = wave_.vector(operation.getOperand(0));
    Type* reals = wave_.vector_of(real);
    Type* words = wave_.vector_of(builder_.getInt32Ty());
    const bool fits_int = is_signed || is_short;
    Value* top = builder_.CreateIntCast(dividend, words, is_signed);
    top = fits_int ? builder_.CreateSIToFP(top, reals) : builder_.CreateUIToFP(top, reals);
    Value* half = ConstantFP::get(reals, 0.5);
    if (is_signed && !is_short) half = builder_.CreateCopySign(half, top);
    Value* ratio = builder_.CreateFMul(builder_.CreateFAdd(top, half), reciprocal);
    Value* quotient = builder_.CreateIntCast(
        fits_int ? builder_.CreateFPToSI(ratio, words) : builder_.CreateFPToUI(ratio, words),
        dividend->getType(), is_signed);
    if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
    return builder_.CreateSub(dividend, builder_.CreateMul(quotient, wave_.splat(divisor)));
  }

  Value* divide_long(Instruction::BinaryOps opcode, bool is_signed, Value* dividend,
                     Value* divisor) {
    Type* type = dividend->getType();
    dividend = builder_.CreateFreeze(dividend);
    divisor = builder_.CreateFreeze(divisor);
    Value* traps = builder_.CreateIsNull(divisor);
    if (is_signed) {
      Value* lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
      Value* is_lowest = builder_.CreateICmpEQ(dividend, lowest);
      traps = builder_.CreateOr(
          traps, builder_.CreateAnd(
                     is_lowest, builder_.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
    }
    return builder_.CreateBinOp(opcode, dividend,
                                builder_.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
  }

  Value* if_index(Value* index, unsigned wanted, Value* yes, Value* no) {
    if (const auto* known = dyn_cast<ConstantInt>(index))
      return known->equalsInt(wanted) ? yes : no;
    Value* given = wave_.varies(index) ? wave_.vector(index) : index;
    return builder_.CreateSelect(
        builder_.CreateICmpEQ(given, ConstantInt::get(given->getType(), wanted)), yes, no);
  }

  static unsigned first_leaf(Type* type, ArrayRef<unsigned> path) {
    unsigned leaves = 0;
    for (const unsigned index : path) {
      for (unsigned at = 0; at < index; ++at)
        leaves += leaf_types(GetElementPtrInst::getTypeAtIndex(type, at)).size();
      type = GetElementPtrInst::getTypeAtIndex(type, index);
    }
    return leaves;
  }

  Wave& wave_;
  IRBuilder<>& builder_;
};

}  // namespace

std::optional<Parts> widen_arithmetic(Wave& wave, Instruction& instruction) {
  return Arithmetic(wave).visit(instruction);
}

}  // namespace surefoot::compiler
