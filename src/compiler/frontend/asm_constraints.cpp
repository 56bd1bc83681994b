#include "compiler/frontend/asm_constraints.hpp"

namespace surefoot::compiler {

void AsmConstraintFilter::filter(clang::Token& token) {
  namespace tok = clang::tok;
  if (token.is(tok::kw_asm)) {
    in_asm_ = true;
    depth_ = 0;
  }
  if (!in_asm_) return;
  if (token.is(tok::l_paren)) ++depth_;
  if (token.is(tok::r_paren) && --depth_ == 0) in_asm_ = false;
  if (depth_ != 1 || token.isNot(tok::string_literal) || token.getLiteralData() == nullptr) return;
  const llvm::StringRef text(token.getLiteralData(), token.getLength());
  for (const char* literal : {R"("=r")", R"("+r")", R"("=&r")", R"("+&r")"}) {
    const llvm::StringRef general = literal;
    if (text.size() == general.size() && text.starts_with(general.drop_back(2)) &&
        text[text.size() - 2] != 'm')
      token.setLiteralData(literal);
  }
}

}  // namespace surefoot::compiler
