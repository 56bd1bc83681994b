// Adds to each rounded result an error such as another device might make.

#include <llvm/IR/Module.h>

#include <cmath>
#include <limits>

#include "compiler/facts/effects.hpp"
#include "compiler/images/builtins.hpp"
#include "compiler/instrument/perturb.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::instrument {

using namespace llvm;
using namespace facts;

namespace {

/// OpenCL allows `half_exp` 8192 ulp, and `sin` under fast maths an absolute error of 2^-11. With
/// noise so many times the usual, and the comparison's own margin, those pass.
constexpr double approximation_factor = 128;
/// Under fast maths, Intel's runtime gives doubles only some 26 bits.
constexpr double factor_for_fast_doubles = 1 << 26;
/// Those whose error near a zero is absolute, if they are approximate.
constexpr std::string_view absolutely_inexact[] = {"sin",    "cos",        "tan",       "log",
                                                   "lgamma", "read_image", "smoothstep"};

bool is_of_doubles(const Value& value) {
  return value.getType()->getScalarType()->isDoubleTy();
}

bool is_approximate(const Instruction& instruction, const Arithmetic& arithmetic) {
  if (arithmetic.approximates) return true;
  if (!isa<FPMathOperator>(instruction) || !instruction.hasApproxFunc() || !arithmetic.rounds ||
      arithmetic.cancels || images::called_builtin(instruction)) {
    return false;
  }
  if (instruction.getOpcode() == Instruction::FDiv || called_name(instruction).ends_with("sqrt")) {
    return is_of_doubles(instruction);
  }
  return isa<CallInst>(instruction);
}

class NoiseInjector {
 public:
  explicit NoiseInjector(const InstrumentedKernel& instrumented) : instrumented_(instrumented) {}

  Value* add_noise(IRBuilder<>& builder, Value* value, double factor = 1) {
    Value* one = ConstantFP::get(value->getType(), 1);
    return builder.CreateFMul(value, builder.CreateFAdd(one, error_for(builder, value, factor)));
  }

  Value* approximate(IRBuilder<>& builder, Instruction& call) {
    const double factor = is_of_doubles(call) ? factor_for_fast_doubles : approximation_factor;
    Value* value = add_noise(builder, &call, factor);
    const auto is_named = [&](StringRef part) {
      return StringRef(called_name(call)).contains(part);
    };
    if (none_of(absolutely_inexact, is_named)) return value;
    return builder.CreateFAdd(value, error_for(builder, &call, factor));
  }

  /// GPUs place a sample to within 1/256 of a pixel. Small coordinates may be normalised ones.
  Value* blur_coordinates(IRBuilder<>& builder, Value* place) {
    Type* type = place->getType();
    constexpr double ulps_in_a_pixel = 1 << 20;  // At the usual noise.
    Value* is_large = builder.CreateFCmpOGT(place, ConstantFP::get(type, 2));
    return builder.CreateFAdd(
        place, builder.CreateSelect(is_large, error_for(builder, place, ulps_in_a_pixel / 256),
                                    error_for(builder, place, ulps_in_a_pixel / 2048)));
  }

  /// In another order each addition rounds otherwise, by an ulp of the sum and not of its term.
  void add_noise_to_sum(AtomicRMWInst& update) {
    IRBuilder<> builder(update.getNextNode());
    Value* error = builder.CreateFMul(&update, error_for(builder, &update, 1));
    error = builder.CreateSelect(builder.CreateFCmpORD(error, error), error,
                                 Constant::getNullValue(error->getType()));
    builder.CreateAtomicRMW(AtomicRMWInst::FAdd, update.getPointerOperand(), error,
                            update.getAlign(), update.getOrdering());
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

  /// A relative error: a hash of the seed, the instruction and the value's leading bits. So
  /// negating the noise negates every error, and errors in a long sum add up instead of averaging
  /// out.
  Value* error_for(IRBuilder<>& builder, Value* value, double factor) {
    Type* type = value->getType();
    const unsigned bits = type->getScalarSizeInBits();
    Type* words = type->getWithNewType(builder.getInt32Ty());
    Type* floats = type->getWithNewType(builder.getFloatTy());
    const auto word = [&](std::uint32_t number) { return ConstantInt::get(words, number); };

    Value* hash = builder.CreateBitCast(value, type->getWithNewType(builder.getIntNTy(bits)));
    hash = builder.CreateLShr(hash, bits - std::min(bits, leading_bits));
    hash = builder.CreateZExtOrTrunc(hash, words);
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

    // Halves have so few digits that the usual noise would leave none to judge by.
    if (bits == 16) factor = 0.25;
    const double ulp = std::ldexp(factor, 1 - type->getScalarType()->getFPMantissaWidth());
    Value* scale = builder.CreateFMul(instrumented_.noise,
                                      ConstantFP::get(builder.getFloatTy(), std::ldexp(ulp, -31)));
    return builder.CreateFPCast(
        builder.CreateFMul(builder.CreateSIToFP(hash, floats), splat_like(builder, scale, type)),
        type);
  }

  const InstrumentedKernel& instrumented_;
  std::uint32_t place_ = 0;
};

}  // namespace

void perturb_rounding(const InstrumentedKernel& instrumented, bool flushes_denormals) {
  NoiseInjector injector(instrumented);
  for (Instruction* instruction : all_of_kind<Instruction>(instrumented.function)) {
    if (auto* update = dyn_cast<AtomicRMWInst>(instruction);
        update != nullptr &&
        is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, update->getOperation())) {
      injector.add_noise_to_sum(*update);
    }
    const Arithmetic arithmetic = arithmetic_of(*instruction);
    if (!arithmetic.computes) continue;
    const bool approximates = is_approximate(*instruction, arithmetic);
    const bool is_sampling = approximates && images::called_builtin(*instruction);
    IRBuilder<> before(instruction);
    for (Use& operand : instruction->operands()) {
      if (!operand->getType()->isFPOrFPVectorTy()) continue;
      if (arithmetic.cancels || approximates) operand = injector.add_noise(before, operand);
      if (is_sampling) operand = injector.blur_coordinates(before, operand);
      if (flushes_denormals) operand = injector.flush(before, operand);
    }
    const bool has_own_error = approximates || !arithmetic.cancels;
    if (!arithmetic.rounds || !has_own_error || !instruction->getType()->isFPOrFPVectorTy())
      continue;
    change_result(*instruction, [&](IRBuilder<>& after) {
      return approximates ? injector.approximate(after, *instruction)
                          : injector.add_noise(after, instruction);
    });
  }
}

}  // namespace surefoot::compiler::instrument
