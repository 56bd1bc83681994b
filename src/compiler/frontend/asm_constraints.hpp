#pragma once

#include <clang/Lex/Token.h>

namespace surefoot::compiler {

/// Clang's SPIR target has no registers, and rejects outputs such as "=f" and "+l". This turns them
/// into "=r" and "+r" on their way to the parser. The operands' own types say as much.
class AsmConstraintFilter {
 public:
  void filter(clang::Token& token);

 private:
  bool in_asm_ = false;
  unsigned depth_ = 0;
};

}  // namespace surefoot::compiler
