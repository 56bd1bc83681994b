#pragma once

#include "compiler/options.hpp"
#include "hal/analysis.hpp"
#include "support/error.hpp"

namespace llvm {
class Module;
}

// The compiler's part in verification.
namespace surefoot::compiler::instrument {

/// Takes a program as Clang made it, before its built-ins are linked, and leaves the kernel that
/// `AnalysisRequest` describes.
Result<AnalysisResult> instrument_launch(const AnalysisRequest& request, llvm::Module& module,
                                         const Target& target);

}  // namespace surefoot::compiler::instrument
