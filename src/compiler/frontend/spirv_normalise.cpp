#include <CL/cl.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/frontend/spirv.hpp"
#include "compiler/frontend/unsupported.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

/// True if it only tells an optimiser something. Its value is then its first operand, if any.
bool is_optimiser_hint(const IntrinsicInst& call) {
  return is_contained({Intrinsic::lifetime_start, Intrinsic::lifetime_end, Intrinsic::assume,
                       Intrinsic::expect, Intrinsic::annotation, Intrinsic::var_annotation,
                       Intrinsic::ptr_annotation, Intrinsic::experimental_noalias_scope_decl},
                      call.getIntrinsicID());
}

/// Keeps the attributes that say how values are passed, and the engine's own. The others promise
/// what holds for one work-item, and not once a barrier lets others run.
AttributeList without_promises(LLVMContext& context, AttributeList attributes) {
  AttributeMask promises;
  for (const auto kind : {Attribute::NoAlias, Attribute::NoCapture, Attribute::ReadOnly,
                          Attribute::ReadNone, Attribute::WriteOnly, Attribute::Dereferenceable,
                          Attribute::Memory, Attribute::NoInline, Attribute::OptimizeNone})
    promises.addAttribute(kind);
  for (const unsigned index : attributes.indexes())
    attributes = attributes.removeAttributesAtIndex(context, index, promises);
  return attributes;
}

void normalise_instruction(Instruction& instruction) {
  instruction.dropUnknownNonDebugMetadata();
  BasicBlock& entry = instruction.getFunction()->getEntryBlock();
  if (auto* variable = dyn_cast<AllocaInst>(&instruction)) {
    if (isa<ConstantInt>(variable->getArraySize()) && variable != &entry.front())
      variable->moveBefore(&entry.front());
  } else if (auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction)) {
    if (!is_optimiser_hint(*intrinsic)) return;
    if (!intrinsic->use_empty()) intrinsic->replaceAllUsesWith(intrinsic->getArgOperand(0));
    intrinsic->eraseFromParent();
  } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
    call->setAttributes(without_promises(call->getContext(), call->getAttributes()));
    call->setTailCall(false);
    if (const Function* callee = call->getCalledFunction())
      call->setCallingConv(callee->getCallingConv());
  }
}

void normalise_function(Function& function) {
  if (function.isIntrinsic()) return;
  function.setConvergent();  // Clang too takes any function for a possible barrier.
  if (function.isDeclaration()) {
    if (function.getName() != "printf") function.addFnAttr(declared_in_source_attribute);
    return;
  }
  function.setAttributes(without_promises(function.getContext(), function.getAttributes()));
  function.eraseMetadata(function.getContext().getMDKindID("spirv.ParameterDecorations"));
  for (Instruction* instruction : all_of_kind<Instruction>(function))
    normalise_instruction(*instruction);
}

}  // namespace

Result<void> normalise_spirv(Module& module) {
  if (module.getNamedGlobal("llvm.global_ctors") || module.getNamedGlobal("llvm.global_dtors")) {
    return make_error(Fault::kernel, CL_BUILD_PROGRAM_FAILURE,
                      "the SPIR-V module has an initializer or finalizer, which is not supported");
  }
  for (Function& function : module) normalise_function(function);
  for (GlobalVariable& variable : make_early_inc_range(module.globals())) {
    if (variable.getName().starts_with("llvm.") && variable.use_empty()) {
      variable.eraseFromParent();
      continue;
    }
    if (variable.hasCommonLinkage()) variable.setLinkage(GlobalValue::WeakAnyLinkage);
    if (variable.getAddressSpace() == constant_space) variable.setConstant(true);
    variable.clearMetadata();
  }
  for (NamedMDNode& list : make_early_inc_range(module.named_metadata())) list.eraseFromParent();
  return {};
}

}  // namespace surefoot::compiler
