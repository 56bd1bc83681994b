#pragma once

#include <llvm/IR/Function.h>

#include "compiler/facts/effects.hpp"
#include "hal/analysis.hpp"
#include "support/error.hpp"

// Changes to a kernel that let a `Trial` choose what OpenCL leaves to the device.
namespace surefoot::compiler::judge {

/// A kernel that has the parameters of a trial.
struct Subject {
  llvm::Function& kernel;
  llvm::Value* filler;
  llvm::Value* mirrored;
  llvm::Value* traced;
  llvm::Value* seed;
  llvm::Value* noise;
  llvm::Value* ledger;
};

/// Replaces a kernel that nothing calls.
[[nodiscard]] Subject add_trial_parameters(llvm::Function& kernel);

/// Makes unset private memory and the undefined results of instructions out of the filler, and
/// lets signed integers wrap. It must precede any optimiser, which would pick values of its own.
void define_instructions(const Subject& subject);

/// The same for built-ins, such as `clamp` to an empty range.
void define_calls(const Subject& subject);

/// Adds the noise to every operation that rounds.
void disturb_rounding(const Subject& subject, bool flushes_denormals);

/// Fills local memory, mirrors the ids and traces accesses to shared memory.
Result<void> vary_items(const Subject& subject, const Objects& objects,
                        const AnalysisRequest& inquiry);

}  // namespace surefoot::compiler::judge
