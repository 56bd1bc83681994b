// Lets the filler stand for each value that OpenCL leaves undefined.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cmath>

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

Value* filler_of(const InstrumentedKernel& instrumented, IRBuilder<>& builder, Type* type) {
  Value* word = builder.CreateMul(builder.CreateZExt(instrumented.filler, builder.getInt64Ty()),
                                  builder.getInt64(0x0101010101010101));
  Value* bits = builder.CreateTrunc(word, builder.getIntNTy(type->getScalarSizeInBits()));
  return splat_like(builder, builder.CreateBitCast(bits, type->getScalarType()), type);
}

void replace_with_filler(const InstrumentedKernel& instrumented, Instruction& instruction,
                         Value* is_undefined) {
  change_result(instruction, [&](IRBuilder<>& builder) {
    return builder.CreateSelect(
        is_undefined, filler_of(instrumented, builder, instruction.getType()), &instruction);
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

/// Their formulas differ in what they make of an infinity, and theirs in which zero they give.
constexpr StringRef blending[] = {"mix", "smoothstep"};
constexpr StringRef choosing[] = {"clamp", "fmax", "fmin", "max", "maxmag", "min", "minmag"};

/// Whether an operand or the result is not finite. With `are_squared`, also whether the square of
/// some operand overflows or vanishes.
Value* is_out_of_domain(IRBuilder<>& builder, Instruction& instruction, bool are_squared) {
  Type* truth = CmpInst::makeCmpResultType(instruction.getType());
  Value* found = Constant::getNullValue(truth);
  SmallVector<Value*> values(instruction.operand_values());
  values.push_back(&instruction);
  for (Value* value : values) {
    Type* type = value->getType();
    if (!type->isFPOrFPVectorTy()) continue;
    Value* size = are_squared ? builder.CreateFMul(value, value)
                              : builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
    Value* is_odd = builder.CreateFCmpUEQ(size, ConstantFP::getInfinity(type));
    if (are_squared) {
      const APFloat least =
          APFloat::getSmallestNormalized(type->getScalarType()->getFltSemantics());
      is_odd = builder.CreateOr(
          is_odd, builder.CreateAnd(builder.CreateFCmpOLT(size, ConstantFP::get(type, least)),
                                    builder.CreateFCmpONE(value, Constant::getNullValue(type))));
    }
    if (type->isVectorTy() && (are_squared || is_odd->getType() != truth)) {
      Value* in_any = builder.getFalse();
      for (unsigned lane = 0; lane < cast<FixedVectorType>(type)->getNumElements(); ++lane) {
        in_any = builder.CreateOr(in_any, builder.CreateExtractElement(is_odd, lane));
      }
      is_odd = in_any;
    }
    found = builder.CreateOr(found, splat_like(builder, is_odd, truth));
  }
  return found;
}

/// A store of a vector of three writes a fourth component, which may be anything.
void define_padding(const InstrumentedKernel& instrumented, ShuffleVectorInst& shuffle) {
  SmallVector<Constant*> is_padding;
  for (const int lane : shuffle.getShuffleMask()) {
    is_padding.push_back(ConstantInt::getBool(shuffle.getContext(), lane == PoisonMaskElem));
  }
  replace_with_filler(instrumented, shuffle, ConstantVector::get(is_padding));
}

/// The operand whose sign an instruction shows even in a NaN. Null if there is none.
Use* shown_sign(Instruction& instruction) {
  const StringRef name = called_name(instruction);
  if (name.ends_with("copysign")) return &instruction.getOperandUse(1);
  const bool shows = name == "signbit" ||
                     (isa<BitCastInst>(instruction) && instruction.getType()->isIntOrIntVectorTy());
  return shows ? &instruction.getOperandUse(0) : nullptr;
}

/// A NaN that the kernel computes may have either sign.
void define_sign_of_nan(const InstrumentedKernel& instrumented, Instruction& instruction) {
  Use* number = shown_sign(instruction);
  if (number == nullptr || !(*number)->getType()->isFPOrFPVectorTy() ||
      isa<LoadInst, Argument, Constant>(*number)) {
    return;
  }
  IRBuilder<> builder(&instruction);
  Value* flipped = builder.CreateSelect(builder.CreateFCmpUNO(*number, *number),
                                        builder.CreateFNeg(*number), *number);
  *number = builder.CreateSelect(builder.CreateIsNotNull(instrumented.filler), flipped, *number);
}

/// Takes back what fast maths has promised in the attributes of functions and calls.
void allow_special_values(Module& module) {
  const auto allow = [](auto& callee_or_call) {
    callee_or_call.removeRetAttr(Attribute::NoFPClass);
    for (unsigned index = 0; index < callee_or_call.arg_size(); ++index)
      callee_or_call.removeParamAttr(index, Attribute::NoFPClass);
  };
  for (Function& function : module) {
    for (const char* promise : {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"})
      function.removeFnAttr(promise);
    allow(function);
    for (CallInst* call : all_of_kind<CallInst>(function)) allow(*call);
  }
}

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
  for (const char* list :
       {"kernel_arg_name", "kernel_arg_type", "kernel_arg_type_qual", element_types_metadata,
        component_types_metadata, element_sizes_metadata}) {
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
    } else if (auto* shuffle = dyn_cast<ShuffleVectorInst>(instruction)) {
      if (shuffle->getShuffleMask().back() == PoisonMaskElem &&
          any_of(shuffle->users(), IsaPred<StoreInst>)) {
        define_padding(instrumented, *shuffle);
      }
    } else if (isa<BinaryOperator>(instruction) && !isa<FPMathOperator>(instruction)) {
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

void define_loose_results(const InstrumentedKernel& instrumented) {
  allow_special_values(*instrumented.function.getParent());
  for (Instruction* instruction : all_of_kind<Instruction>(instrumented.function)) {
    define_sign_of_nan(instrumented, *instruction);
    if (!isa<FPMathOperator>(instruction)) continue;
    const FastMathFlags flags = instruction->getFastMathFlags();
    instruction->copyFastMathFlags(FastMathFlags());
    const Arithmetic arithmetic = arithmetic_of(*instruction);
    if (!arithmetic.computes) continue;
    const StringRef name = called_name(*instruction);
    const bool is_geometric =
        name.ends_with("length") || name.ends_with("distance") || name.ends_with("normalize");
    const bool needs_finite =
        flags.noNaNs() || flags.noInfs() || arithmetic.approximates || is_contained(blending, name);
    Type* type = instruction->getType();
    const bool has_either_zero =
        type->isFPOrFPVectorTy() && (flags.noSignedZeros() || is_contained(choosing, name));
    if (!is_geometric && !needs_finite && !has_either_zero) continue;

    change_result(*instruction, [&](IRBuilder<>& builder) {
      Value* other = instruction;
      if (has_either_zero) {
        other = builder.CreateSelect(builder.CreateFCmpOEQ(other, Constant::getNullValue(type)),
                                     builder.CreateFNeg(other), other);
      }
      if (is_geometric || needs_finite) {
        Value* anything = type->isIntOrIntVectorTy(1) ? builder.CreateNot(instruction)
                                                      : filler_of(instrumented, builder, type);
        other = builder.CreateSelect(is_out_of_domain(builder, *instruction, is_geometric),
                                     anything, other);
      }
      // Only runs with a filler try other results, so that the others still agree with the
      // engine's.
      return builder.CreateSelect(builder.CreateIsNotNull(instrumented.filler), other, instruction);
    });
  }
}

}  // namespace surefoot::compiler::instrument
