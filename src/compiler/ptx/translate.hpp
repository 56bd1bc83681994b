#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <string>

namespace surefoot::compiler::ptx {

/// Replaces inline PTX in Clang's output by plain IR and calls of built-in functions. An `asm` that
/// has any instruction which is not understood stays, and no kernel that reaches it may be built.
void translate(llvm::Module& module);

/// Why an `asm` that is left cannot run, naming the instruction.
[[nodiscard]] std::string why_not_translated(const llvm::CallBase& assembly);

}  // namespace surefoot::compiler::ptx
