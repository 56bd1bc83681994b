#include <llvm/ADT/StringSwitch.h>

#include "compiler/ptx/emitter.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

/// A sum or a difference. `addc`, `subc` and `madc` take the carry flag in, and `.cc` sets it.
Value* add_with_carry(Emitter& ir, Value* left, Value* right) {
  const bool subtracts = ir.name.starts_with("sub");
  AllocaInst*& flag = ir.registers.carry;
  SmallVector<Value*, 2> terms{right};
  if (ir.name.ends_with("c")) {
    ir.require(flag != nullptr);  // The flag does not cross calls here.
    if (flag != nullptr)
      terms.push_back(ir.CreateZExt(ir.CreateLoad(ir.getInt1Ty(), flag), left->getType()));
  }
  const bool sets_flag = ir.take("cc");
  Value* carry = ir.getFalse();
  for (Value* term : terms) {
    Value* result = subtracts ? ir.CreateSub(left, term) : ir.CreateAdd(left, term);
    if (sets_flag) carry = ir.CreateOr(ir.CreateICmpULT(subtracts ? left : result, term), carry);
    left = result;
  }
  if (!sets_flag) return left;
  if (flag == nullptr) flag = create_variable(*ir.GetInsertBlock()->getParent(), ir.getInt1Ty());
  ir.CreateStore(carry, flag);
  return left;
}

Value* multiply(Emitter& ir, const OperandType& operand, Value* left, Value* right) {
  const StringRef half = ir.take_any({"lo", "hi", "wide"});
  ir.require(!half.empty());
  if (half == "lo") return ir.CreateMul(left, right);
  const unsigned bits = operand.type->getIntegerBitWidth();
  Type* wide = ir.getIntNTy(2 * bits);
  left = ir.CreateIntCast(left, wide, operand.is_signed);
  Value* product = ir.CreateMul(left, ir.CreateIntCast(right, wide, operand.is_signed));
  return half == "wide" ? product : ir.CreateTrunc(ir.CreateLShr(product, bits), operand.type);
}

Value* integer_arithmetic(Emitter& ir, const OperandType& operand, Value* left, Value* right) {
  if (ir.name == "min" || ir.name == "max") {
    Value* is_less =
        operand.is_signed ? ir.CreateICmpSLT(left, right) : ir.CreateICmpULT(left, right);
    return ir.name == "min" ? ir.CreateSelect(is_less, left, right)
                            : ir.CreateSelect(is_less, right, left);
  }
  if (!ir.name.starts_with("m")) return add_with_carry(ir, left, right);
  Value* product = multiply(ir, operand, left, right);
  return ir.name == "mul" ? product : add_with_carry(ir, product, ir.read(product->getType()));
}

Value* real_arithmetic(Emitter& ir, Value* left, Value* right) {
  ir.take("rn");
  if (ir.name == "add") return ir.CreateFAdd(left, right);
  if (ir.name == "sub") return ir.CreateFSub(left, right);
  if (ir.name == "mul") return ir.CreateFMul(left, right);
  if (ir.name == "min") return ir.CreateMinNum(left, right);
  ir.require(ir.name == "max");
  return ir.CreateMaxNum(left, right);
}

Value* compare(Emitter& ir, const OperandType& operand, Value* left, Value* right) {
  const StringRef relation =
      ir.take_any({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
  ir.require(!relation.empty());
  using Pair = std::pair<CmpInst::Predicate, CmpInst::Predicate>;
  const auto [of_unsigned, of_reals] =
      StringSwitch<Pair>(relation)
          .Case("ne", {CmpInst::ICMP_NE, CmpInst::FCMP_ONE})
          .Cases("lt", "lo", {CmpInst::ICMP_ULT, CmpInst::FCMP_OLT})
          .Cases("le", "ls", {CmpInst::ICMP_ULE, CmpInst::FCMP_OLE})
          .Cases("gt", "hi", {CmpInst::ICMP_UGT, CmpInst::FCMP_OGT})
          .Cases("ge", "hs", {CmpInst::ICMP_UGE, CmpInst::FCMP_OGE})
          .Default({CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ});
  if (operand.type->isFloatingPointTy()) return ir.CreateFCmp(of_reals, left, right);
  return ir.CreateICmp(operand.is_signed ? ICmpInst::getSignedPredicate(of_unsigned) : of_unsigned,
                       left, right);
}

/// The sum of the products of two words' bytes, and a third word.
Value* dot_product(Emitter& ir, const OperandType& first, Value* left, Value* right) {
  const OperandType second = ir.take_type();
  ir.require(first.type->isIntegerTy(32) && second.type->isIntegerTy(32));
  if (!first.type->isIntegerTy(32)) return left;
  const auto byte = [&](Value* word, unsigned at, bool is_signed) {
    return ir.CreateIntCast(ir.CreateTrunc(ir.CreateLShr(word, 8 * at), ir.getInt8Ty()), first.type,
                            is_signed);
  };
  Value* sum = ir.read(first.type);
  for (unsigned at = 0; at < 4; ++at) {
    Value* factor = byte(left, at, first.is_signed);
    sum = ir.CreateAdd(sum, ir.CreateMul(factor, byte(right, at, second.is_signed)));
  }
  return sum;
}

}  // namespace

bool emit_arithmetic(Emitter& ir) {
  if (!is_contained({"mov", "add", "addc", "sub", "subc", "mul", "mad", "madc", "min", "max",
                     "setp", "selp", "dp4a"},
                    ir.name))
    return false;
  const OperandType operand = ir.take_type();
  const StringRef target = ir.operand();
  Value* result = ir.read(operand.type);
  if (ir.name != "mov") {
    Value* right = ir.read(operand.type);
    result = ir.name == "selp"             ? ir.CreateSelect(ir.read(ir.getInt1Ty()), result, right)
             : ir.name == "setp"           ? compare(ir, operand, result, right)
             : ir.name == "dp4a"           ? dot_product(ir, operand, result, right)
             : operand.type->isIntegerTy() ? integer_arithmetic(ir, operand, result, right)
                                           : real_arithmetic(ir, result, right);
  }
  ir.write(target, result);
  return true;
}

}  // namespace surefoot::compiler::ptx
