#include "compiler/frontend/builtin_overloads.hpp"

#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Sema/Lookup.h>

namespace surefoot::compiler {
namespace {

class BuiltinDeclarer final : public clang::ASTConsumer {
 public:
  BuiltinDeclarer(clang::CompilerInstance& clang, bool& any) : clang_(clang), any_(any) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) declare_beside(declaration->getAsFunction());
    return true;
  }

  /// The only call between a function's head and its body, which may use the built-ins too.
  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    declare_beside(declaration->getAsFunction());
    return false;
  }

 private:
  void declare_beside(clang::FunctionDecl* own) {
    if (own == nullptr || own->isInvalidDecl() || !seen_.insert(own->getIdentifier()).second)
      return;
    clang::Sema& sema = clang_.getSema();
    clang::LookupResult builtins(sema, own->getDeclName(), own->getLocation(),
                                 clang::Sema::LookupOrdinaryName);
    sema.LookupBuiltin(builtins);
    for (clang::NamedDecl* found : builtins) {
      clang::FunctionDecl* builtin = found->getAsFunction();
      if (builtin == nullptr || !builtin->hasAttr<clang::OverloadableAttr>() ||
          !sema.IsOverload(own, builtin, false))
        continue;
      sema.PushOnScopeChains(builtin, sema.TUScope, false);
      any_ = true;
    }
  }

  clang::CompilerInstance& clang_;
  bool& any_;
  llvm::DenseSet<const clang::IdentifierInfo*> seen_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> keep_builtins_visible(clang::CompilerInstance& clang,
                                                          std::unique_ptr<clang::ASTConsumer> next,
                                                          bool& any) {
  clang.getFrontendOpts().SkipFunctionBodies = true;  // Or the consumer is not asked.
  std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
  consumers.push_back(std::make_unique<BuiltinDeclarer>(clang, any));
  consumers.push_back(std::move(next));
  return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
}

}  // namespace surefoot::compiler
