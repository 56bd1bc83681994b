#pragma once

#include <string>

#include "compiler/options.hpp"
#include "hal/analysis.hpp"
#include "support/error.hpp"

namespace llvm {
class Module;
}

// The compiler's part in verification.
namespace surefoot::compiler::judge {

/// Takes a program as Clang made it, before its built-ins are linked, and leaves the kernel that
/// `AnalysisRequest` describes. The findings replace `log`.
Result<void> answer(const AnalysisRequest& inquiry, llvm::Module& module, const Target& target,
                    std::string& log);

}  // namespace surefoot::compiler::judge
