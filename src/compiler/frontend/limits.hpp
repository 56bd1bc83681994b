#pragma once

#include "compiler/frontend/clang.hpp"
#include "compiler/options.hpp"
#include "support/error.hpp"

// What keeps one source from exhausting the process that holds a context's buffers.
namespace surefoot::compiler {

using Parser = ParsedUnit (*)(const SourceUnit&, const StandIn&, llvm::LLVMContext&);

/// Gives what `parse` gives, but runs it in a compiler process. If Clang runs out of stack, memory
/// or time there, or crashes, the result has no module and its log says why.
[[nodiscard]] ParsedUnit parse_within_limits(Parser parse, const SourceUnit& unit,
                                             const StandIn& stand_in, llvm::LLVMContext& context);

/// The same for `read_spirv`, which never runs in this process.
[[nodiscard]] ParsedUnit read_spirv_within_limits(const SourceUnit& unit,
                                                  llvm::LLVMContext& context);

/// A short declaration can stand for more data than an object file should hold.
Result<void> check_data_size(const llvm::Module& module);

/// Fails now, and not at a launch, if a kernel's calls multiply into more code than can be
/// compiled. Needs a module whose kernels have no recursion.
Result<void> check_inlined_size(const llvm::Module& module, const Options& options);

}  // namespace surefoot::compiler
