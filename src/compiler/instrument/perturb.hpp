#pragma once

#include <llvm/IR/Function.h>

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

/// Replaces a kernel, which must have no callers, by one that also takes a `Perturbation`.
[[nodiscard]] InstrumentedKernel add_perturbation_parameters(llvm::Function& kernel);

/// Sets uninitialised private memory and undefined results to the filler byte, and lets signed
/// integers wrap. It must precede any optimiser, which would pick values of its own.
void define_instructions(const InstrumentedKernel& instrumented);

/// The same for built-ins, such as `clamp` to an empty range.
void define_calls(const InstrumentedKernel& instrumented);

/// Adds the noise to every operation that rounds.
void perturb_rounding(const InstrumentedKernel& instrumented, bool flushes_denormals);

/// Fills local memory, mirrors the ids and adds the race detector.
Result<void> perturb_items(const InstrumentedKernel& instrumented, const facts::PointsTo& points_to,
                           const AnalysisRequest& request);

}  // namespace surefoot::compiler::instrument
