#pragma once

#include <string_view>

namespace llvm {
class GlobalValue;
class Instruction;
}  // namespace llvm

// What Clang accepts and the engine could not compile or link. A build refuses it, so that no
// launch fails for it.
namespace surefoot::compiler {

/// The attribute of a function that the source declares and does not define.
inline constexpr const char* declared_in_source_attribute = "surefoot.declared_in_source";

/// Whether the passes or the host will supply something that a linked program only declares.
[[nodiscard]] bool is_provided(const llvm::GlobalValue& declaration);

/// What the instruction needs that the engine lacks, as in "an array of variable size". Else empty.
[[nodiscard]] std::string_view unsupported_feature(const llvm::Instruction& instruction);

}  // namespace surefoot::compiler
