#pragma once

#include <llvm/IR/Module.h>

#include "compiler/options.hpp"
#include "support/error.hpp"

// The analyses work on one function: a kernel whose only calls are of built-ins.
namespace surefoot::compiler::facts {

/// In instructions, once a kernel's calls are inlined.
inline constexpr std::uint64_t largest_kernel = 300'000;

/// Links the built-ins into a module as Clang made it. Most are marked to stay calls, because their
/// names say more than their code. The others will be inlined as the loads, stores, atomics and
/// barriers that they are.
Result<void> link_and_mark_builtins(llvm::Module& module, const Target& target);

[[nodiscard]] bool is_marked_builtin(const llvm::Function& function);

/// Inlines every call but those of marked built-ins, and takes what that adds from `budget`. False
/// if the budget runs out or the kernel passes `largest_kernel`, as it does with recursion.
[[nodiscard]] bool inline_all_calls(llvm::Function& kernel, std::uint64_t& budget);

/// Deletes every definition that these kernels do not use.
Result<void> keep_only(llvm::ArrayRef<llvm::Function*> kernels, llvm::Module& module,
                       const Target& target);

}  // namespace surefoot::compiler::facts
