#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Module.h>

#include "compiler/builtins/host_symbols.hpp"
#include "compiler/codegen/target.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

bool uses_generic_pointer(const Instruction& instruction) {
  return any_of(instruction.operand_values(), [](const Value* operand) {
    return operand->getType()->isPointerTy() &&
           operand->getType()->getPointerAddressSpace() == generic_space;
  });
}

/// The address space of all that the pointer may point into, if they agree.
std::optional<unsigned> known_space(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  const auto spaces = to_vector(map_range(
      objects, [](const Value* object) { return object->getType()->getPointerAddressSpace(); }));
  if (spaces.empty() || spaces.front() == generic_space || !all_equal(spaces)) return std::nullopt;
  return spaces.front();
}

void answer_queries(Module& module) {
  Function* query = module.getFunction(builtins::address_space_symbol);
  if (query == nullptr) return;
  for (User* user : make_early_inc_range(query->users())) {
    auto* call = cast<CallInst>(user);
    if (const auto space = known_space(call->getArgOperand(0))) {
      call->replaceAllUsesWith(ConstantInt::get(call->getType(), *space));
      call->eraseFromParent();
    }
  }
}

}  // namespace

Result<void> infer_address_spaces(Module& module, Compilation& compilation) {
  if (none_of(instructions(kernel_function(module)), uses_generic_pointer)) return {};
  // Pointers leave private structs first, and a variable that is no longer asked about may follow.
  SUREFOOT_TRY(run_llvm_passes(module, compilation.options.target, "function(sroa)"));
  answer_queries(module);
  return run_llvm_passes(module, compilation.options.target,
                         fmt::format("function(instsimplify,{})", infer_spaces_pass));
}

}  // namespace surefoot::compiler
