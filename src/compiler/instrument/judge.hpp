#pragma once

#include <string>

#include "backend/inquiry.hpp"
#include "base/error.hpp"
#include "compiler/options.hpp"

namespace llvm {
class Module;
}

// The compiler's part in verification.
namespace surefoot::compiler::judge {

/// Takes a program as Clang made it, before its built-ins are linked, and leaves the kernel that
/// `Inquiry` describes. The findings replace `log`.
Result<void> answer(const Inquiry& inquiry, llvm::Module& module, Level level, std::string& log);

}  // namespace surefoot::compiler::judge
