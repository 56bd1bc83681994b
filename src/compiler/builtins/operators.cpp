#include "compiler/builtins/operators.hpp"

namespace surefoot::builtins {
namespace {

using llvm::APInt;
using llvm::AtomicRMWInst;

struct Update {
  Operator op;
  AtomicRMWInst::BinOp on_integers;
  AtomicRMWInst::BinOp on_reals = AtomicRMWInst::BAD_BINOP;
};

constexpr Update updates[] = {
    {Operator::add, AtomicRMWInst::Add, AtomicRMWInst::FAdd},
    {Operator::add, AtomicRMWInst::Sub, AtomicRMWInst::FSub},
    {Operator::signed_min, AtomicRMWInst::Min, AtomicRMWInst::FMin},
    {Operator::signed_max, AtomicRMWInst::Max, AtomicRMWInst::FMax},
    {Operator::unsigned_min, AtomicRMWInst::UMin},
    {Operator::unsigned_max, AtomicRMWInst::UMax},
    {Operator::bitwise_and, AtomicRMWInst::And},
    {Operator::bitwise_or, AtomicRMWInst::Or},
    {Operator::bitwise_xor, AtomicRMWInst::Xor},
};

APInt integer_identity(Operator op, unsigned bits) {
  switch (op) {
    case Operator::multiply:
      return {bits, 1};
    case Operator::signed_min:
      return APInt::getSignedMaxValue(bits);
    case Operator::signed_max:
      return APInt::getSignedMinValue(bits);
    case Operator::unsigned_min:
    case Operator::bitwise_and:
      return APInt::getAllOnes(bits);
    default:
      return APInt::getZero(bits);
  }
}

}  // namespace

std::optional<Operator> operator_named(std::string_view name, const llvm::Type* type,
                                       bool is_unsigned) {
  if (!type->isIntegerTy() && !type->isFloatingPointTy()) return std::nullopt;
  if (name == "add") return Operator::add;
  if (name == "mul") return Operator::multiply;
  if (name == "min") return is_unsigned ? Operator::unsigned_min : Operator::signed_min;
  if (name == "max") return is_unsigned ? Operator::unsigned_max : Operator::signed_max;
  if (!type->isIntegerTy()) return std::nullopt;
  if (name == "and") return Operator::bitwise_and;
  if (name == "or") return Operator::bitwise_or;
  return name == "xor" ? std::optional(Operator::bitwise_xor) : std::nullopt;
}

AtomicRMWInst::BinOp atomic_update_of(Operator op, const llvm::Type* type) {
  const Update& update = *std::ranges::find(updates, op, &Update::op);
  return type->isIntegerTy() ? update.on_integers : update.on_reals;
}

std::optional<Operator> operator_of(AtomicRMWInst::BinOp update) {
  for (const auto& [op, on_integers, on_reals] : updates) {
    if (update == on_integers || update == on_reals) return op;
  }
  return std::nullopt;
}

llvm::Constant* identity_of(Operator op, llvm::Type* type) {
  if (type->isIntOrIntVectorTy())
    return llvm::ConstantInt::get(type, integer_identity(op, type->getScalarSizeInBits()));
  if (op == Operator::add || op == Operator::multiply)
    return llvm::ConstantFP::get(type, op == Operator::add ? 0 : 1);
  return llvm::ConstantFP::getInfinity(type, op == Operator::signed_max);
}

llvm::Value* combine(llvm::IRBuilder<>& builder, Operator op, llvm::Value* left,
                     llvm::Value* right) {
  const bool is_real = left->getType()->isFPOrFPVectorTy();
  const auto intrinsic = [&](llvm::Intrinsic::ID id) {
    return builder.CreateBinaryIntrinsic(id, left, right);
  };
  switch (op) {
    case Operator::add:
      return is_real ? builder.CreateFAdd(left, right) : builder.CreateAdd(left, right);
    case Operator::multiply:
      return is_real ? builder.CreateFMul(left, right) : builder.CreateMul(left, right);
    case Operator::signed_min:
      return intrinsic(is_real ? llvm::Intrinsic::minnum : llvm::Intrinsic::smin);
    case Operator::signed_max:
      return intrinsic(is_real ? llvm::Intrinsic::maxnum : llvm::Intrinsic::smax);
    case Operator::unsigned_min:
      return intrinsic(llvm::Intrinsic::umin);
    case Operator::unsigned_max:
      return intrinsic(llvm::Intrinsic::umax);
    case Operator::bitwise_and:
      return builder.CreateAnd(left, right);
    case Operator::bitwise_or:
      return builder.CreateOr(left, right);
    case Operator::bitwise_xor:
      break;
  }
  return builder.CreateXor(left, right);
}

}  // namespace surefoot::builtins
