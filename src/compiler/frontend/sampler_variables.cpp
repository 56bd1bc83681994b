#include "compiler/frontend/sampler_variables.hpp"

#include <clang/AST/Expr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/images/handles.hpp"

namespace surefoot::compiler {
namespace {

std::optional<std::uint32_t> sampler_bits(const clang::Decl* declaration) {
  const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(declaration);
  if (variable == nullptr || !variable->getType()->isSamplerT()) return std::nullopt;
  const clang::Expr* initialiser = variable->getAnyInitializer();
  clang::Expr::EvalResult bits;
  if (initialiser == nullptr ||
      !initialiser->IgnoreParenImpCasts()->EvaluateAsInt(bits, variable->getASTContext()))
    return std::nullopt;
  return bits.Val.getInt().getZExtValue();
}

}  // namespace

void resolve_sampler_variables(clang::CodeGenerator& generator) {
  llvm::Module& module = *generator.GetModule();
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isDeclaration()) continue;
    const auto bits = sampler_bits(generator.GetDeclForMangledName(variable.getName()));
    if (!bits) continue;
    for (llvm::User* user : llvm::make_early_inc_range(variable.users())) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(user);
      if (load == nullptr) continue;
      llvm::IRBuilder<> builder(load);
      const llvm::FunctionCallee initialiser = module.getOrInsertFunction(
          images::sampler_initialiser_name, load->getType(), builder.getInt32Ty());
      load->replaceAllUsesWith(builder.CreateCall(initialiser, builder.getInt32(*bits)));
      load->eraseFromParent();
    }
  }
}

}  // namespace surefoot::compiler
