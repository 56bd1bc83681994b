#include "compiler/facts/inlining.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/builtins/builtins.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/facts/effects.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

constexpr const char* builtin_mark = "sf.builtin";

bool stays_a_call(const Function& declaration) {
  const std::string_view name = source_name(declaration);
  return !declaration.isVarArg() && !name.starts_with("vload") && !name.starts_with("vstore") &&
         !name.starts_with("atom") && !name.starts_with("get_") && !name.starts_with("__to_") &&
         !name.starts_with("intel_sub_group_block_") && name != "wait_group_events";
}

}  // namespace

Result<void> link_and_mark_builtins(Module& module, const Target& target) {
  std::vector<WeakVH> declared;
  for (Function& function : module) {
    if (function.isDeclaration() && stays_a_call(function)) declared.emplace_back(&function);
  }
  SUREFOOT_TRY(builtins::link_builtins(module, target));
  for (Value* value : declared) {
    auto* function = cast_or_null<Function>(value);
    if (function != nullptr && !function->isDeclaration()) function->addFnAttr(builtin_mark);
  }
  return {};
}

bool is_marked_builtin(const Function& function) {
  return function.hasFnAttribute(builtin_mark);
}

bool inline_all_calls(Function& kernel, std::uint64_t& budget) {
  std::uint64_t size = kernel.getInstructionCount();
  // The last call goes first, so that splitting its block moves little.
  std::vector<CallBase*> pending = all_of_kind<CallBase>(kernel);
  while (!pending.empty()) {
    CallBase* call = pending.back();
    pending.pop_back();
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || is_marked_builtin(*callee)) continue;
    const std::uint64_t added = callee->getInstructionCount();
    size += added;
    if (callee == &kernel || size > largest_kernel || added > budget) return false;
    budget -= added;
    InlineFunctionInfo info;
    if (!InlineFunction(*call, info).isSuccess()) return false;
    append_range(pending, info.InlinedCallSites);
  }
  return true;
}

Result<void> keep_only(ArrayRef<Function*> kernels, Module& module, const Target& target) {
  for (GlobalValue& value : module.global_values()) {
    if (!value.isDeclaration()) value.setLinkage(GlobalValue::InternalLinkage);
  }
  for (Function* kernel : kernels) kernel->setLinkage(GlobalValue::ExternalLinkage);
  return run_llvm_passes(module, target, "globaldce");
}

}  // namespace surefoot::compiler::facts
