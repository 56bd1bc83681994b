#include <CL/cl.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/analysis/shared_access.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/images/builtins.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/sub_groups.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In instructions. Copies of one function may add this many before it stays a call.
constexpr std::uint64_t most_growth = 20'000;
/// The same, counting the copies that its callers' own copies would make.
constexpr std::uint64_t most_nested_growth = 80'000;
/// What a call that stays counts as. Vector code makes a loop over the lanes of each.
constexpr std::uint64_t call_cost = 100;
/// In bytes. Larger variables must reach the item, which keeps them off the stack.
constexpr std::uint64_t largest_stack_variable = 4096;

bool is_event(const Value* value) {
  return value->getType()->isTargetExtTy();
}

bool calls_a_definition(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && !call->getCalledFunction()->isDeclaration();
}

bool needs_the_item(const Instruction& instruction) {
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) {
    return size_of(*variable) > largest_stack_variable;
  }
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const StringRef name = call->getCalledOperand()->getName();
    if (work_item_function(name) != nullptr || is_barrier_name(name) || is_sub_group_op_name(name))
      return true;
    if (images::called_builtin(*call)) return true;
  }
  const auto is_local_variable = [](const Value* operand) {
    return isa<Constant>(operand) && operand->getType()->isPointerTy() && points_to_local(operand);
  };
  if (warp_width_of(*instruction.getModule()) != 0 && writes_shared_memory(instruction))
    return true;
  return instruction.isVolatile() || instruction.isAtomic() ||
         any_of(instruction.operand_values(), is_event) ||
         any_of(instruction.operand_values(), is_local_variable);
}

class Inliner {
 public:
  explicit Inliner(const Function& kernel) : copies_{{&kernel, 1}} {
    for (const Function& function : *kernel.getParent()) {
      if (!function.isDeclaration()) copies_of(function);  // Before any call is gone.
    }
  }

  Result<void> inline_into(Function& caller) {
    for (CallInst* call : all_of_kind<CallInst>(caller)) {
      Function& callee = *call->getCalledFunction();
      if (callee.isDeclaration()) continue;
      if (!decisions_.contains(&callee)) {
        SUREFOOT_TRY(inline_into(callee));
        decisions_[&callee] = decide(callee);
      }
      if (!decisions_[&callee].inlined) continue;
      added_ += decisions_[&callee].size;
      if (added_ > most_inlined_instructions) {
        return make_error(Fault::kernel, CL_OUT_OF_RESOURCES,
                          "it has more than {} instructions once its calls are inlined",
                          most_inlined_instructions);
      }
      InlineFunctionInfo info;
      InlineFunction(*call, info);
    }
    return {};
  }

 private:
  struct InlineDecision {
    bool inlined;
    std::uint64_t size;
  };

  /// How many chains of calls lead from the kernel to a function.
  std::uint64_t copies_of(const Function& function) {
    if (const auto known = copies_.find(&function); known != copies_.end()) return known->second;
    std::uint64_t copies = 0;
    for (const User* call : function.users())
      copies = SaturatingAdd(copies, copies_of(*cast<Instruction>(call)->getFunction()));
    return copies_[&function] = copies;
  }

  InlineDecision decide(const Function& function) {
    const std::uint64_t size = function.getInstructionCount();
    const std::uint64_t cost =
        size + call_cost * count_if(instructions(function), calls_a_definition);
    const bool affordable = cost < 200 || (cost * (function.getNumUses() - 1) <= most_growth &&
                                           copies_of(function) - 1 <= most_nested_growth / cost);
    const bool takes_events = function.getReturnType()->isTargetExtTy() ||
                              any_of(function.args(), [](auto& a) { return is_event(&a); });
    return {affordable || takes_events || any_of(instructions(function), needs_the_item), size};
  }

  DenseMap<const Function*, std::uint64_t> copies_;
  DenseMap<const Function*, InlineDecision> decisions_;
  std::uint64_t added_ = 0;
};

/// Asynchronous copies finish at once, so an event carries nothing, and the host has no type for
/// one.
void remove_events(Function& function) {
  for (Instruction* instruction : all_of_kind<Instruction>(function)) {
    if (is_event(instruction)) {
      instruction->replaceAllUsesWith(PoisonValue::get(instruction->getType()));
      instruction->eraseFromParent();
    } else if (isa<StoreInst>(instruction) && is_event(instruction->getOperand(0))) {
      instruction->eraseFromParent();
    }
  }
}

/// A block's literal holds the address of its function, but Clang calls that directly, and a build
/// refuses any call through a pointer.
void forget_function_addresses(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    function.replaceUsesWithIf(Constant::getNullValue(function.getType()), [](const Use& use) {
      const auto* call = dyn_cast<CallBase>(use.getUser());
      return call == nullptr || !call->isCallee(&use);
    });
  }
}

}  // namespace

Result<void> inline_calls(Module& module, Compilation& compilation) {
  const Target& target = compilation.options.target;
  // In a warp, what an item has just stored or loaded may have been overwritten by its neighbour.
  SUREFOOT_TRY(run_llvm_passes(module, target,
                               warp_width_of(module) != 0
                                   ? "function(lower-expect,sroa,instsimplify)"
                                   : "function(lower-expect,sroa,early-cse)"));
  forget_function_addresses(module);
  SUREFOOT_TRY(Inliner(kernel_function(module)).inline_into(kernel_function(module)));
  remove_events(kernel_function(module));
  return run_llvm_passes(module, target, "globaldce");
}

}  // namespace surefoot::compiler
