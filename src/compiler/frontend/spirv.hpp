#pragma once

#include <llvm/IR/Module.h>

#include <map>

#include "compiler/frontend/clang.hpp"
#include "support/error.hpp"

// SPIR-V as IR that the rest of the compiler cannot tell from Clang's.
namespace surefoot::compiler {

/// Only for a compiler process that is used no further: Khronos's translator trusts its input, and
/// a fault that it notices ends the process.
[[nodiscard]] ParsedUnit read_spirv(const SourceUnit& unit, const StandIn& stand_in,
                                    llvm::LLVMContext& context);

/// Metadata of a kernel: how many sub-groups it needs in each group.
inline constexpr const char* sub_group_count_metadata = "sf.sub_group_count";

/// A module in the forms that the translator reads correctly.
struct RewrittenSpirv {
  std::string words;
  /// The entry points that were left out: each one's name, and that of the same function's first.
  std::map<std::string, std::string> aliases;
};

/// Spells out the instructions of which the translator knows only the forms that it writes itself.
/// The module has passed `spirv::check_layout`.
[[nodiscard]] RewrittenSpirv rewrite_spirv(std::string_view module, llvm::LLVMContext& context);

// The steps after the translator, in their order. All but the first take IR that has passed LLVM's
// verifier.

/// Makes constants of constant samplers. The translator makes each a call in the block of its first
/// use, which need not come before the others.
void fold_spirv_samplers(llvm::Module& module);
/// Checks the kernels, and gives them all the metadata that Clang's have.
Result<void> complete_spirv_kernels(llvm::Module& module);
/// Makes a copy of a kernel for each of its `RewrittenSpirv::aliases`.
void copy_spirv_kernels(llvm::Module& module, const std::map<std::string, std::string>& aliases);
/// Gives images and samplers, which the translator makes pointers, the form of images/handles.hpp.
void adopt_spirv_handles(llvm::Module& module);
/// Expands the instructions that the translator leaves as calls of `__spirv_` functions.
void expand_spirv_instructions(llvm::Module& module);
/// Removes the hints and promises that the passes do not expect.
Result<void> normalise_spirv(llvm::Module& module);

}  // namespace surefoot::compiler
