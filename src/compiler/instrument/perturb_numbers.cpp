// Perturbs one work-item's own numbers: undefined values and rounding.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cmath>
#include <limits>

#include "compiler/builtins/signature.hpp"
#include "compiler/facts/effects.hpp"
#include "compiler/frontend/clang.hpp"
#include "compiler/images/handles.hpp"
#include "compiler/instrument/perturb.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::instrument {

using namespace llvm;
using namespace facts;

namespace {

Value* splat_like(IRBuilder<>& builder, Value* value, const Type* shape) {
  const auto* vector = dyn_cast<FixedVectorType>(shape);
  if (vector == nullptr || value->getType()->isVectorTy()) return value;
  return builder.CreateVectorSplat(vector->getNumElements(), value);
}

/// Replaces an instruction's result, in its present uses, with what `change` makes of it.
void change_result(Instruction& instruction, function_ref<Value*(IRBuilder<>&)> change) {
  const SmallVector<Use*> uses(make_pointer_range(instruction.uses()));
  IRBuilder<> builder(instruction.getNextNode());
  Value* changed = change(builder);
  for (Use* use : uses) use->set(changed);
}

void replace_with_filler(const InstrumentedKernel& instrumented, Instruction& instruction,
                         Value* is_undefined) {
  change_result(instruction, [&](IRBuilder<>& builder) {
    Type* type = instruction.getType();
    Value* word = builder.CreateMul(builder.CreateZExt(instrumented.filler, builder.getInt64Ty()),
                                    builder.getInt64(0x0101010101010101));
    Value* bits = builder.CreateTrunc(word, builder.getIntNTy(type->getScalarSizeInBits()));
    Value* filler = splat_like(builder, builder.CreateBitCast(bits, type->getScalarType()), type);
    return builder.CreateSelect(is_undefined, filler, &instruction);
  });
}

/// Whether a float, once rounded or truncated, does not fit the integer type.
Value* is_out_of_range(IRBuilder<>& builder, Value* real, const Type* integer, bool is_signed,
                       bool truncates) {
  const double end = std::ldexp(1, static_cast<int>(integer->getScalarSizeInBits()) - is_signed);
  const auto bound = [&](double value) { return ConstantFP::get(real->getType(), value); };
  Value* low = !is_signed && truncates ? builder.CreateFCmpULE(real, bound(-1))
                                       : builder.CreateFCmpULT(real, bound(is_signed ? -end : 0));
  Value* high = builder.CreateFCmpUGE(real, bound(end));
  if (!truncates) high = builder.CreateOr(high, builder.CreateFCmpUGT(real, bound(end - 1)));
  return builder.CreateOr(low, high);
}

void define_division(const InstrumentedKernel& instrumented, Instruction& division) {
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  Value* divisor = division.getOperand(1);
  Value* is_undefined = builder.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
    const APInt lowest = APInt::getSignedMinValue(type->getScalarSizeInBits());
    Value* overflows = builder.CreateAnd(
        builder.CreateICmpEQ(division.getOperand(0), ConstantInt::get(type, lowest)),
        builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)));
    is_undefined = builder.CreateOr(is_undefined, overflows);
  }
  division.setOperand(1, builder.CreateSelect(is_undefined, ConstantInt::get(type, 1), divisor));
  replace_with_filler(instrumented, division, is_undefined);
}

void fill_variable(const InstrumentedKernel& instrumented, AllocaInst& variable,
                   Instruction& after) {
  const Type* type = variable.getAllocatedType();
  if (type->isPointerTy() || type->isTargetExtTy()) return;
  IRBuilder<> builder(after.getNextNode());
  builder.CreateMemSet(&variable, builder.CreateTrunc(instrumented.filler, builder.getInt8Ty()),
                       size_of(variable), variable.getAlign());
}

Value* exceeds_24_bits(IRBuilder<>& builder, Value* value, bool is_signed) {
  const auto constant = [&](std::uint64_t n) { return ConstantInt::get(value->getType(), n); };
  return builder.CreateICmpUGE(builder.CreateAdd(value, constant(is_signed ? 1 << 23 : 0)),
                               constant(1 << 24));
}

/// When the result of a built-in is undefined. Null if it never is.
Value* undefined_case(CallInst& call) {
  const auto signature = builtins::demangle(call.getCalledOperand()->getName());
  if (!signature || call.arg_empty() || signature->parameters.size() != call.arg_size()) {
    return nullptr;
  }
  IRBuilder<> builder(&call);
  const auto operand = [&](unsigned index) {
    return splat_like(builder, call.getArgOperand(index), call.getType());
  };
  const StringRef name = signature->name;
  const bool is_real = call.getArgOperand(0)->getType()->isFPOrFPVectorTy();
  const bool is_signed = builtins::is_signed(signature->parameters[0].element);
  if (name == "mul24" || name == "mad24") {
    return builder.CreateOr(exceeds_24_bits(builder, operand(0), is_signed),
                            exceeds_24_bits(builder, operand(1), is_signed));
  }
  if (name == "clamp" && !is_real) {
    return builder.CreateICmp(is_signed ? CmpInst::ICMP_SGT : CmpInst::ICMP_UGT, operand(1),
                              operand(2));
  }
  if (!is_real) return nullptr;
  if (name == "clamp") {
    return builder.CreateOr(builder.CreateFCmpUGT(operand(1), operand(2)),
                            builder.CreateFCmpUNO(operand(0), operand(0)));
  }
  if (name == "min" || name == "max") return builder.CreateFCmpUNO(operand(0), operand(1));
  if (name == "ilogb") {
    Value* number = call.getArgOperand(0);
    return builder.CreateFCmpUEQ(number, Constant::getNullValue(number->getType()));
  }
  if (name == "smoothstep") return builder.CreateFCmpUGE(operand(0), operand(1));
  if (name.starts_with("convert_") && !name.contains("_sat") &&
      call.getType()->isIntOrIntVectorTy()) {
    return is_out_of_range(builder, operand(0), call.getType(), !name.starts_with("convert_u"),
                           !name.contains("_rt") || name.contains("_rtz"));
  }
  return nullptr;
}

class NoiseInjector {
 public:
  explicit NoiseInjector(const InstrumentedKernel& instrumented) : instrumented_(instrumented) {}

  /// The error is a hash of the seed, the instruction and the value's leading bits. So negating the
  /// noise negates every error, and errors in a long sum add up instead of averaging out.
  Value* add_noise(IRBuilder<>& builder, Value* value) {
    Type* type = value->getType();
    const unsigned bits = type->getScalarSizeInBits();
    if (bits < 32) return value;
    Type* words = type->getWithNewType(builder.getInt32Ty());
    const auto word = [&](std::uint32_t number) { return ConstantInt::get(words, number); };
    const auto real = [&](double number) { return ConstantFP::get(type, number); };

    Value* hash = builder.CreateBitCast(value, type->getWithNewType(builder.getIntNTy(bits)));
    hash = builder.CreateTrunc(builder.CreateLShr(hash, bits - leading_bits), words);
    Value* salt =
        builder.CreateMul(builder.CreateAdd(instrumented_.seed, builder.getInt32(++place_ << 8)),
                          builder.getInt32(0x85EBCA6B));
    hash = builder.CreateMul(builder.CreateXor(hash, splat_like(builder, salt, type)),
                             word(0x9E3779B1));
    hash =
        builder.CreateMul(builder.CreateXor(hash, builder.CreateLShr(hash, 15)), word(0xC2B2AE35));
    // Setting bit 30 to the opposite of the sign keeps the magnitude in the upper half of its
    // range.
    Value* second =
        builder.CreateAnd(builder.CreateLShr(builder.CreateNot(hash), 1), word(1U << 30));
    hash = builder.CreateOr(builder.CreateAnd(hash, word(~(1U << 30))), second);

    const double ulp = std::ldexp(1, 1 - type->getScalarType()->getFPMantissaWidth());
    Value* noise =
        splat_like(builder, builder.CreateFPCast(instrumented_.noise, type->getScalarType()), type);
    Value* error = builder.CreateFMul(builder.CreateSIToFP(hash, type),
                                      builder.CreateFMul(noise, real(std::ldexp(ulp, -31))));
    return builder.CreateFMul(value, builder.CreateFAdd(real(1), error));
  }

  Value* flush(IRBuilder<>& builder, Value* value) const {
    Type* type = value->getType();
    if (!type->getScalarType()->isFloatTy()) return value;
    Value* is_noisy =
        builder.CreateFCmpONE(instrumented_.noise, ConstantFP::get(builder.getFloatTy(), 0));
    Value* is_tiny =
        builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, value),
                              ConstantFP::get(type, std::numeric_limits<float>::min()));
    Value* zero = builder.CreateFMul(value, ConstantFP::get(type, 0));
    return builder.CreateSelect(is_noisy, builder.CreateSelect(is_tiny, zero, value), value);
  }

 private:
  static constexpr unsigned leading_bits = 22;

  const InstrumentedKernel& instrumented_;
  std::uint32_t place_ = 0;
};

}  // namespace

InstrumentedKernel add_perturbation_parameters(Function& kernel) {
  LLVMContext& context = kernel.getContext();
  Type* word = Type::getInt32Ty(context);
  Type* const types[] = {
      word, word, word, word, Type::getFloatTy(context), PointerType::get(context, global_space)};
  SmallVector<std::pair<unsigned, MDNode*>> descriptions;
  kernel.getAllMetadata(descriptions);
  const unsigned first = kernel.arg_size();

  Function& longer = with_more_parameters(kernel, types);
  longer.setCallingConv(CallingConv::SPIR_KERNEL);
  for (const auto& [kind, node] : descriptions) longer.setMetadata(kind, node);
  for (const char* list : {"kernel_arg_name", "kernel_arg_type", "kernel_arg_type_qual",
                           element_types_metadata, element_sizes_metadata}) {
    SmallVector<Metadata*> entries(longer.getMetadata(list)->operands());
    entries.append(std::size(types), MDString::get(context, ""));
    longer.setMetadata(list, MDNode::get(context, entries));
  }
  Argument* added = longer.getArg(first);
  added->addAttr(Attribute::get(context, images::filler_attribute));
  return {longer, added, added + 1, added + 2, added + 3, added + 4, added + 5};
}

void define_instructions(const InstrumentedKernel& instrumented) {
  for (Instruction* instruction : all_of_kind<Instruction>(instrumented.function)) {
    if (auto* variable = dyn_cast<AllocaInst>(instruction)) {
      fill_variable(instrumented, *variable, *variable);
    } else if (instruction->isLifetimeStartOrEnd()) {
      auto* scoped = dyn_cast<AllocaInst>(instruction->getOperand(1));
      if (scoped != nullptr && called_name(*instruction) == "llvm.lifetime.start") {
        fill_variable(instrumented, *scoped, *instruction);
      }
      instruction->eraseFromParent();
    } else if (instruction->isIntDivRem()) {
      define_division(instrumented, *instruction);
    } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
      IRBuilder<> builder(instruction);
      replace_with_filler(
          instrumented, *instruction,
          is_out_of_range(builder, instruction->getOperand(0), instruction->getType(),
                          isa<FPToSIInst>(instruction), true));
    } else if (isa<BinaryOperator>(instruction)) {
      instruction->dropPoisonGeneratingFlags();
    }
  }
}

void define_calls(const InstrumentedKernel& instrumented) {
  for (CallInst* call : all_of_kind<CallInst>(instrumented.function)) {
    if (Value* is_undefined = undefined_case(*call))
      replace_with_filler(instrumented, *call, is_undefined);
  }
}

void perturb_rounding(const InstrumentedKernel& instrumented, bool flushes_denormals) {
  NoiseInjector injector(instrumented);
  for (Instruction* instruction : all_of_kind<Instruction>(instrumented.function)) {
    const Arithmetic arithmetic = arithmetic_of(*instruction);
    if (!arithmetic.computes) continue;
    IRBuilder<> before(instruction);
    for (Use& operand : instruction->operands()) {
      if (!operand->getType()->isFPOrFPVectorTy()) continue;
      if (arithmetic.cancels) operand = injector.add_noise(before, operand);
      if (flushes_denormals) operand = injector.flush(before, operand);
    }
    if (!arithmetic.rounds || arithmetic.cancels) continue;
    change_result(*instruction,
                  [&](IRBuilder<>& after) { return injector.add_noise(after, instruction); });
  }
}

}  // namespace surefoot::compiler::instrument
