#pragma once

#include <string>
#include <vector>

#include "compiler/compiler.hpp"

namespace llvm {
class Module;
}

namespace surefoot::compiler {

/// The kernels of a linked program, in the source's order. It is an error if one of them reaches
/// recursion or something that is not defined.
Result<std::vector<Kernel>> describe_kernels(const llvm::Module& module, const Target& target);

/// Bitcode that holds one kernel and what it uses. Nothing else that it defines has external
/// linkage. The program's variables are only declared.
[[nodiscard]] std::string isolate_kernel(const llvm::Module& module, const std::string& name);

}  // namespace surefoot::compiler
