#include "compiler/frontend/unsupported.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/builtins/builtins.hpp"
#include "compiler/images/builtins.hpp"
#include "compiler/workgroup/sub_groups.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {
namespace {

using namespace llvm;

bool is_portable_intrinsic(const Function& function) {
  SmallVector<Type*> overloads;
  return !function.isTargetIntrinsic() && function.getIntrinsicID() != Intrinsic::canonicalize &&
         Intrinsic::getIntrinsicSignature(function.getIntrinsicID(), function.getFunctionType(),
                                          overloads);
}

/// Arithmetic on `long double` is libgcc's, which has no maths functions. The C library's `llround`
/// and `llrint` return a `long long` of half the size.
bool needs_quad_maths(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (call != nullptr &&
      is_contained({Intrinsic::llround, Intrinsic::llrint}, call->getIntrinsicID()))
    return true;
  if (instruction.getNumOperands() == 0 ||
      !instruction.getOperand(0)->getType()->getScalarType()->isFP128Ty())
    return false;
  if (call == nullptr) return instruction.getOpcode() == Instruction::FRem;
  return !is_contained(
      {Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::copysign, Intrinsic::is_fpclass},
      call->getIntrinsicID());
}

Align alignment_of_atomic(const Instruction& atomic) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&atomic)) return update->getAlign();
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&atomic)) return exchange->getAlign();
  const auto* load = dyn_cast<LoadInst>(&atomic);
  return load != nullptr ? load->getAlign() : cast<StoreInst>(atomic).getAlign();
}

bool needs_atomic_library(const Instruction& instruction) {
  if (!instruction.isAtomic() || isa<FenceInst>(instruction)) return false;
  const std::uint64_t size =
      instruction.getDataLayout().getTypeStoreSize(instruction.getAccessType());
  return size > 8 || alignment_of_atomic(instruction) < size;
}

}  // namespace

bool is_provided(const GlobalValue& declaration) {
  const auto* function = dyn_cast<Function>(&declaration);
  if (function == nullptr) return false;
  const std::string_view name = function->getName();
  if (function->isIntrinsic()) return is_portable_intrinsic(*function);
  if (work_item_function(name) != nullptr || is_barrier_name(name) || is_sub_group_op_name(name))
    return true;
  if (images::image_builtin(*function)) return true;
  // A namesake in the C library need not have the type that the source declares.
  if (function->hasFnAttribute(declared_in_source_attribute)) return false;
  return std::ranges::count(builtins::host_symbols(), name, &builtins::HostSymbol::name) != 0;
}

std::string_view unsupported_feature(const Instruction& instruction) {
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction);
      variable != nullptr && !variable->isStaticAlloca())
    return "private memory that is allocated as it runs";
  if (isa<IndirectBrInst>(instruction)) return "a computed goto";
  if (needs_quad_maths(instruction)) return "a maths function on 128 bits";
  return needs_atomic_library(instruction) ? "an atomic operation that is unaligned or over 64 bits"
                                           : "";
}

}  // namespace surefoot::compiler
