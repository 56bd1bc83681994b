#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/facts/points_to.hpp"
#include "hal/analysis.hpp"
#include "support/error.hpp"

// Changes to a kernel that let a `Perturbation` choose what OpenCL leaves to the device.
namespace surefoot::compiler::instrument {

/// A kernel, and the parameters that it has gained.
struct InstrumentedKernel {
  llvm::Function& function;
  llvm::Value* filler;
  llvm::Value* mirrored;
  llvm::Value* traced;
  llvm::Value* seed;
  llvm::Value* noise;
  llvm::Value* shadow;
};

/// A scalar repeated, if `shape` is a vector.
inline llvm::Value* splat_like(llvm::IRBuilder<>& builder, llvm::Value* value,
                               const llvm::Type* shape) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(shape);
  if (vector == nullptr || value->getType()->isVectorTy()) return value;
  return builder.CreateVectorSplat(vector->getNumElements(), value);
}

/// Replaces an instruction's result, in its present uses, with what `change` makes of it.
inline void change_result(llvm::Instruction& instruction,
                          llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> change) {
  const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(instruction.uses()));
  llvm::IRBuilder<> builder(instruction.getNextNode());
  llvm::Value* changed = change(builder);
  for (llvm::Use* use : uses) use->set(changed);
}

/// Replaces a kernel, which must have no callers, by one that also takes a `Perturbation`.
[[nodiscard]] InstrumentedKernel add_perturbation_parameters(llvm::Function& kernel);

/// Sets uninitialised private memory and undefined results to the filler byte, and lets signed
/// integers wrap. It must precede any optimiser, which would pick values of its own.
void define_instructions(const InstrumentedKernel& instrumented);

/// The same for built-ins, such as `clamp` to an empty range.
void define_calls(const InstrumentedKernel& instrumented);

/// The same for what is loosely specified: the sign of NaNs and some zeros, and infinities and NaNs
/// under fast maths. It then takes those options' freedoms away from the optimiser, so it comes
/// last.
void define_loose_results(const InstrumentedKernel& instrumented);

/// Adds the noise to every operation that rounds.
void perturb_rounding(const InstrumentedKernel& instrumented, bool flushes_denormals);

/// Fills local memory, mirrors the ids and adds the race detector.
Result<void> perturb_items(const InstrumentedKernel& instrumented, const facts::PointsTo& points_to,
                           const AnalysisRequest& request);

}  // namespace surefoot::compiler::instrument
