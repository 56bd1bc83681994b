#pragma once

#include "compiler/codegen/loader.hpp"

namespace llvm {
class GlobalValue;
class Module;
}  // namespace llvm

// OpenCL C 2.0's variables in the global address space belong to a program, and not to a kernel.
// They are loaded once for each build, and each kernel's code is linked against them.
namespace surefoot::compiler {

/// Whether it is such a variable, and may change.
[[nodiscard]] bool is_program_variable(const llvm::GlobalValue& value);
[[nodiscard]] std::uint64_t program_variable_bytes(const llvm::Module& program);

/// Loads a new set of the program's variables, with their initial values. Null if it has none. In
/// `program` they get the names by which a kernel's code finds them.
Result<LoadedObject> instantiate_program_variables(llvm::Module& program, const Target& target);

}  // namespace surefoot::compiler
