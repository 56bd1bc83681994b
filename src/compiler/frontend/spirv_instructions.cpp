#include <llvm/IR/IRBuilder.h>

#include "compiler/frontend/spirv.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

/// The components of a vector, or the bytes of a packed word, as integers of `type`.
SmallVector<Value*> dot_factors(IRBuilder<>& builder, Value* operand, Type* type, bool is_signed) {
  if (operand->getType()->isIntegerTy(32))
    operand = builder.CreateBitCast(operand, FixedVectorType::get(builder.getInt8Ty(), 4));
  SmallVector<Value*> factors;
  const auto* vector = dyn_cast<FixedVectorType>(operand->getType());
  for (unsigned index = 0; vector != nullptr && index < vector->getNumElements(); ++index) {
    Value* component = builder.CreateExtractElement(operand, index);
    factors.push_back(builder.CreateIntCast(component, type, is_signed));
  }
  return factors;
}

/// OpSDot, OpUDot and OpSUDot, and their forms with AccSat.
bool expand_dot_product(CallInst& call, StringRef name) {
  const bool is_mixed = name.consume_front("SUDot");
  const bool is_unsigned = !is_mixed && name.consume_front("UDot");
  if (!is_mixed && !is_unsigned && !name.consume_front("SDot")) return false;
  const bool accumulates = name.starts_with("AccSat");
  Type* type = call.getType();
  if (call.arg_size() < (accumulates ? 3 : 2) || !type->isIntegerTy()) return false;
  IRBuilder<> builder(&call);
  const auto left = dot_factors(builder, call.getArgOperand(0), type, !is_unsigned);
  const auto right = dot_factors(builder, call.getArgOperand(1), type, !is_unsigned && !is_mixed);
  if (left.empty() || left.size() != right.size()) return false;
  Value* sum = ConstantInt::get(type, 0);
  for (const auto [one, other] : zip(left, right))
    sum = builder.CreateAdd(builder.CreateMul(one, other), sum);
  if (accumulates) {
    sum = builder.CreateBinaryIntrinsic(is_unsigned ? Intrinsic::uadd_sat : Intrinsic::sadd_sat,
                                        sum, call.getArgOperand(2));
  }
  call.replaceAllUsesWith(sum);
  return true;
}

std::pair<Value*, Value*> full_product(IRBuilder<>& builder, Value* left, Value* right,
                                       bool is_signed) {
  Type* type = left->getType();
  const unsigned bits = type->getScalarSizeInBits();
  Type* wide = type->getWithNewBitWidth(2 * bits);
  Value* wide_left = builder.CreateIntCast(left, wide, is_signed);
  Value* product = builder.CreateMul(wide_left, builder.CreateIntCast(right, wide, is_signed));
  Value* low = builder.CreateTrunc(product, type);
  return {low, builder.CreateTrunc(builder.CreateLShr(product, bits), type)};
}

/// These store their two results in the struct that their first argument points to.
bool expand_extended_arithmetic(CallInst& call, StringRef name) {
  if (call.arg_size() != 3 || !call.hasStructRetAttr()) return false;
  Type* pair = call.getParamStructRetType(0);
  Value* left = call.getArgOperand(1);
  Value* right = call.getArgOperand(2);
  Type* type = left->getType();
  if (!type->isIntOrIntVectorTy() || !equal(pair->subtypes(), std::array{type, type})) return false;
  IRBuilder<> builder(&call);
  Value* low = nullptr;
  Value* high = nullptr;
  if (name == "IAddCarry") {
    low = builder.CreateAdd(left, right);
    high = builder.CreateZExt(builder.CreateICmpULT(low, left), type);
  } else if (name == "ISubBorrow") {
    low = builder.CreateSub(left, right);
    high = builder.CreateZExt(builder.CreateICmpULT(left, right), type);
  } else if (name == "SMulExtended" || name == "UMulExtended") {
    std::tie(low, high) = full_product(builder, left, right, name.front() == 'S');
  } else {
    return false;
  }
  builder.CreateStore(low, call.getArgOperand(0));
  builder.CreateStore(high, builder.CreateStructGEP(pair, call.getArgOperand(0), 1));
  return true;
}

/// Makes every form of it a call of OpenCL C's own, whichever address space its format lies in.
bool expand_printf(CallInst& call) {
  if (call.arg_empty() || !call.getArgOperand(0)->getType()->isPointerTy() ||
      !call.getType()->isIntegerTy(32))
    return false;
  IRBuilder<> builder(&call);
  Type* format = builder.getPtrTy(constant_space);
  SmallVector<Value*> arguments(call.args());
  arguments[0] = builder.CreateAddrSpaceCast(arguments[0], format);
  const FunctionCallee print = call.getModule()->getOrInsertFunction(
      "printf", FunctionType::get(call.getType(), {format}, true));
  call.replaceAllUsesWith(builder.CreateCall(print, arguments));
  return true;
}

/// "IAddCarry" for _Z17__spirv_IAddCarryii. Empty for a function that is no instruction.
StringRef instruction_name(const Function& function) {
  StringRef name = function.getName();
  std::size_t length = name.size();
  if (name.consume_front("_Z")) name.consumeInteger(10, length);
  name = name.take_front(length);
  return name == "printf" ? "ocl_printf" : name.consume_front("__spirv_") ? name : "";
}

}  // namespace

void expand_spirv_instructions(Module& module) {
  std::vector<std::pair<Function*, std::string>> declared;
  for (Function& function : module) {
    if (const StringRef name = instruction_name(function); function.empty() && !name.empty())
      declared.emplace_back(&function, name);
  }
  // The translator may have declared it with another type.
  if (Function* print = module.getFunction("printf"); print != nullptr && print->empty())
    print->setName("__spirv_printf");
  for (const auto& [function, name] : declared) {
    for (User* user : make_early_inc_range(function->users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr) continue;
      if (name == "ocl_printf"
              ? expand_printf(*call)
              : expand_dot_product(*call, name) || expand_extended_arithmetic(*call, name))
        call->eraseFromParent();
    }
    if (function->use_empty()) function->eraseFromParent();
  }
}

}  // namespace surefoot::compiler
