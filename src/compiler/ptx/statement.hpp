#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace surefoot::compiler::ptx {

/// `@guard name.modifier.modifier operand, operand;` Its strings point into the parsed text.
struct Statement {
  llvm::StringRef guard;
  llvm::StringRef opcode;  ///< The name with its modifiers.
  llvm::SmallVector<llvm::StringRef, 4> operands;
};

/// The text of an `asm` as Clang leaves it, without comments and LLVM's escapes. Operands are `$N`.
[[nodiscard]] std::string plain_text(llvm::StringRef assembly);

/// The braces of scopes are dropped.
[[nodiscard]] std::vector<Statement> parse(llvm::StringRef text);

/// Splits at the commas that are outside braces.
[[nodiscard]] llvm::SmallVector<llvm::StringRef, 4> split_operands(llvm::StringRef text);

}  // namespace surefoot::compiler::ptx
