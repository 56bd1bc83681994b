#include "compiler/ptx/emitter.hpp"

namespace surefoot::compiler::ptx {

using namespace llvm;

namespace {

/// As in PTX, a shift by the width or more leaves nothing but the sign.
Value* shift(Emitter& ir, Instruction::BinaryOps direction, Value* value, Value* amount) {
  Type* type = value->getType();
  const unsigned bits = type->getIntegerBitWidth();
  Value* limited = ir.CreateBinaryIntrinsic(Intrinsic::umin, amount, ir.getInt32(bits - 1));
  Value* shifted = ir.CreateBinOp(direction, value, ir.CreateZExtOrTrunc(limited, type));
  if (direction == Instruction::AShr) return shifted;
  return ir.CreateSelect(ir.CreateICmpULT(amount, ir.getInt32(bits)), shifted,
                         Constant::getNullValue(type));
}

Value* read_byte(Emitter& ir) {
  return ir.CreateAnd(ir.read(ir.getInt32Ty()), 0xff);
}

Value* low_bits(Emitter& ir, Type* type, Value* count) {
  return ir.CreateNot(shift(ir, Instruction::Shl, Constant::getAllOnesValue(type), count));
}

Value* extract_field(Emitter& ir, const OperandType& operand, Value* value) {
  Value* position = read_byte(ir);
  Value* length = read_byte(ir);
  Value* moved =
      shift(ir, operand.is_signed ? Instruction::AShr : Instruction::LShr, value, position);
  Value* mask = low_bits(ir, operand.type, length);
  Value* field = ir.CreateAnd(moved, mask);
  if (!operand.is_signed) return field;
  Value* sign = ir.CreateXor(ir.CreateLShr(mask, 1), mask);
  return ir.CreateSub(ir.CreateXor(field, sign), sign);
}

Value* insert_field(Emitter& ir, Value* field) {
  Value* whole = ir.read(field->getType());
  Value* position = read_byte(ir);
  Value* mask =
      shift(ir, Instruction::Shl, low_bits(ir, field->getType(), read_byte(ir)), position);
  Value* changes = ir.CreateXor(shift(ir, Instruction::Shl, field, position), whole);
  return ir.CreateXor(ir.CreateAnd(changes, mask), whole);
}

/// The word, with the next operand above it.
Value* read_pair(Emitter& ir, Value* low) {
  ir.require(low->getType()->isIntegerTy(32));
  Value* high = ir.CreateShl(ir.CreateZExt(ir.read(ir.getInt32Ty()), ir.getInt64Ty()), 32);
  return ir.CreateOr(ir.CreateZExt(low, ir.getInt64Ty()), high);
}

Value* funnel_shift(Emitter& ir, Value* low) {
  const StringRef direction = ir.take_any({"l", "r"});
  const StringRef mode = ir.take_any({"wrap", "clamp"});
  ir.require(!direction.empty() && !mode.empty());
  Value* pair = read_pair(ir, low);
  Value* amount = ir.read(ir.getInt32Ty());
  amount = mode == "wrap" ? ir.CreateAnd(amount, 31)
                          : ir.CreateBinaryIntrinsic(Intrinsic::umin, amount, ir.getInt32(32));
  if (direction == "l") amount = ir.CreateSub(ir.getInt32(32), amount);
  return ir.CreateTrunc(ir.CreateLShr(pair, ir.CreateZExt(amount, ir.getInt64Ty())),
                        ir.getInt32Ty());
}

/// Each nibble of the selector picks one of eight bytes, or with its top bit that byte's sign.
Value* permute_bytes(Emitter& ir, Value* low) {
  Value* pair = read_pair(ir, low);
  Value* selector = ir.CreateZExt(ir.read(ir.getInt32Ty()), ir.getInt64Ty());
  Value* result = ir.getInt32(0);
  for (std::uint64_t at = 0; at < 4; ++at) {
    Value* nibble = ir.CreateLShr(selector, 4 * at);
    Value* byte = ir.CreateTrunc(ir.CreateLShr(pair, ir.CreateShl(ir.CreateAnd(nibble, 7), 3)),
                                 ir.getInt8Ty());
    Value* sign = ir.CreateAShr(byte, 7);
    byte = ir.CreateSelect(ir.CreateIsNull(ir.CreateAnd(nibble, 8)), byte, sign);
    result = ir.CreateOr(ir.CreateShl(ir.CreateZExt(byte, ir.getInt32Ty()), 8 * at), result);
  }
  return result;
}

/// Any function of three bits, given by its truth table.
Value* look_up_logic(Emitter& ir, Value* first) {
  Type* type = first->getType();
  const std::array inputs{first, ir.read(type), ir.read(type)};
  Value* table = ir.read(ir.getInt32Ty());
  Value* result = Constant::getNullValue(type);
  for (unsigned row = 0; row < 8; ++row) {
    Value* term = ir.CreateSExt(ir.CreateIsNotNull(ir.CreateAnd(table, 1U << row)), type);
    for (const auto [at, input] : enumerate(inputs))
      term = ir.CreateAnd(term, (row & (4U >> at)) != 0 ? input : ir.CreateNot(input));
    result = ir.CreateOr(term, result);
  }
  return result;
}

Value* bit_operation(Emitter& ir, const OperandType& operand, Value* first) {
  const StringRef name = ir.name;
  if (name == "not") return ir.CreateNot(first);
  if (name == "and") return ir.CreateAnd(first, ir.read(operand.type));
  if (name == "or") return ir.CreateOr(first, ir.read(operand.type));
  if (name == "xor") return ir.CreateXor(first, ir.read(operand.type));
  if (name == "popc") return ir.CreateUnaryIntrinsic(Intrinsic::ctpop, first);
  if (name == "clz") return ir.CreateBinaryIntrinsic(Intrinsic::ctlz, first, ir.getFalse());
  if (name == "brev") return ir.CreateUnaryIntrinsic(Intrinsic::bitreverse, first);
  if (name == "bfe") return extract_field(ir, operand, first);
  if (name == "bfi") return insert_field(ir, first);
  if (name == "shf") return funnel_shift(ir, first);
  if (name == "prmt") return permute_bytes(ir, first);
  if (name == "lop3") return look_up_logic(ir, first);
  const auto right = operand.is_signed ? Instruction::AShr : Instruction::LShr;
  return shift(ir, name == "shl" ? Instruction::Shl : right, first, ir.read(ir.getInt32Ty()));
}

}  // namespace

bool emit_bit_operation(Emitter& ir) {
  if (!is_contained({"not", "and", "or", "xor", "popc", "clz", "brev", "bfe", "bfi", "shf", "prmt",
                     "lop3", "shl", "shr"},
                    ir.name))
    return false;
  const OperandType operand = ir.take_integer_type();
  const StringRef target = ir.operand();
  ir.write(target, bit_operation(ir, operand, ir.read(operand.type)));
  return true;
}

}  // namespace surefoot::compiler::ptx
