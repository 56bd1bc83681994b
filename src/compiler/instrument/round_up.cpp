#include "compiler/instrument/round_up.hpp"

#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/facts/effects.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

/// Whether it scales by a power of two, which is exact, or adds a constant so large that the sum is
/// whole, which is how programs round to an integer.
bool needs_its_last_bit(const Instruction& operation) {
  const APFloat* number = nullptr;
  if (match(&operation, m_c_FMul(m_Value(), m_APFloat(number))) ||
      match(&operation, m_FDiv(m_Value(), m_APFloat(number))))
    return number->getExactLog2Abs() != INT_MIN;
  const int fraction_bits = operation.getType()->getFPMantissaWidth() - 1;
  const bool adds = operation.getOpcode() == Instruction::FAdd ||
                    operation.getOpcode() == Instruction::FSub ||
                    facts::called_name(operation) == "llvm.fmuladd";
  return adds && any_of(operation.operand_values(), [&](const Value* operand) {
           return match(operand, m_APFloat(number)) && ilogb(*number) == fraction_bits;
         });
}

bool rounds_a_real(const Instruction& operation) {
  const Type* type = operation.getType()->getScalarType();
  const auto* call = dyn_cast<CallInst>(&operation);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  const std::string_view name = facts::called_name(operation);
  const bool only_moves = name.starts_with("vload") || name.starts_with("atom") ||
                          (name.starts_with("convert_") && StringRef(name).contains("_rt"));
  return (type->isHalfTy() || type->isFloatTy() || type->isDoubleTy()) &&
         (call == nullptr || (callee != nullptr && callee->isDeclaration() && !only_moves)) &&
         facts::arithmetic_of(operation).rounds && !needs_its_last_bit(operation);
}

Value* even_at_or_above(IRBuilder<>& builder, Value* real) {
  Type* type = real->getType();
  const unsigned width = type->getScalarSizeInBits();
  Value* bits = builder.CreateBitCast(real, type->getWithNewType(builder.getIntNTy(width)));
  Constant* largest = ConstantInt::get(
      bits->getType(),
      APFloat::getLargest(type->getScalarType()->getFltSemantics()).bitcastToAPInt());
  // Clearing the bit moves a negative number up, and keeps a NaN a NaN.
  Value* step = builder.CreateZExt(builder.CreateICmpULT(bits, largest), bits->getType());
  Value* even = builder.CreateAnd(builder.CreateAdd(bits, step), ~APInt(width, 1));
  return builder.CreateSelect(builder.CreateICmpEQ(bits, largest), real,
                              builder.CreateBitCast(even, type));
}

}  // namespace

void round_upwards(Module& module) {
  for (Function& function : module) {
    for (Instruction* operation : all_of_kind<Instruction>(function)) {
      if (!rounds_a_real(*operation)) continue;
      const SmallVector<Use*> uses(make_pointer_range(operation->uses()));
      IRBuilder<> builder(operation->getNextNode());
      Value* rounded = even_at_or_above(builder, operation);
      for (Use* use : uses) use->set(rounded);
    }
  }
}

}  // namespace surefoot::compiler
