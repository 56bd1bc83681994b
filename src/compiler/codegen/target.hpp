#pragma once

#include <string>

#include "compiler/options.hpp"
#include "support/error.hpp"

namespace llvm {
class Function;
class Module;
class TargetMachine;
}  // namespace llvm

// LLVM's optimiser and code generator, for one target.
namespace surefoot::compiler {

/// Gives a module the host's triple and data layout.
void set_target(llvm::Module& module, const Target& target);

/// Replaces a function's attributes with those of the target.
void set_target(llvm::Function& function, const Target& target);

/// Runs a pipeline written as for `opt -passes=`.
Result<void> run_llvm_passes(llvm::Module& module, const Target& target,
                             const std::string& pipeline);

/// In such a pipeline: LLVM's inference of address spaces, told which one is generic.
inline constexpr const char* infer_spaces_pass = "infer-generic-spaces";

enum class Output { object, assembly };

/// The module is of no further use afterwards.
Result<std::string> generate_code(llvm::Module& module, const Target& target, Output output);

}  // namespace surefoot::compiler
