// The passes that make Clang's output safe to optimise for the host, and LLVM's own pipelines.

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/codegen/target.hpp"
#include "compiler/vectorise/split.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/sub_groups.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// No instruction faults for want of more than this, whatever the optimiser joins.
constexpr Align harmless_alignment = Align::Constant<8>();

/// GPUs forgive a vector, or a struct that holds one, at an address that is aligned only for its
/// elements.
template <typename Access>
void relax_alignment(Access& access) {
  const Type* type = getLoadStoreType(&access);
  if (access.isAtomic()) return;
  const Align relaxed = std::min(access.getAlign(), harmless_alignment);
  access.setAlignment(type->isVectorTy() ? commonAlignment(relaxed, type->getScalarSizeInBits() / 8)
                                         : relaxed);
}

void relax_copy_alignment(MemIntrinsic& copy) {
  copy.setDestAlignment(std::min(copy.getDestAlign().valueOrOne(), harmless_alignment));
  if (auto* transfer = dyn_cast<MemTransferInst>(&copy)) {
    transfer->setSourceAlignment(
        std::min(transfer->getSourceAlign().valueOrOne(), harmless_alignment));
  }
}

/// The product of two halves is exact as a float, so only the sum need be rounded to a half.
void fuse_half_products(Function& function) {
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != Intrinsic::fmuladd ||
        !call->getType()->getScalarType()->isHalfTy())
      continue;
    IRBuilder<> builder(call);
    Type* floats = call->getType()->getWithNewType(builder.getFloatTy());
    SmallVector<Value*, 3> terms;
    for (Value* term : call->args()) terms.push_back(builder.CreateFPExt(term, floats));
    Value* sum = builder.CreateIntrinsic(floats, Intrinsic::fmuladd, terms, call);
    call->replaceAllUsesWith(builder.CreateFPTrunc(sum, call->getType()));
    call->eraseFromParent();
  }
}

void retarget_instruction(Instruction& instruction) {
  if (auto* call = dyn_cast<CallInst>(&instruction)) {
    call->setCallingConv(CallingConv::C);
    call->setAttributes(call->getAttributes().removeFnAttributes(call->getContext()));
    if (auto* copy = dyn_cast<MemIntrinsic>(call)) relax_copy_alignment(*copy);
  } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
    relax_alignment(*load);
  } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
    relax_alignment(*store);
  }
}

bool may_regroup_arithmetic(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    return isa<FPMathOperator>(instruction) &&
           (instruction.hasAllowReassoc() || instruction.hasAllowContract());
  });
}

/// Kernels make a private number volatile so that it is rounded, which here it is in a register.
template <typename Access>
void drop_volatile_from_private_reals(Function& function) {
  for (Access* access : all_of_kind<Access>(function)) {
    if (getLoadStoreType(access)->isFPOrFPVectorTy() &&
        isa<AllocaInst>(getUnderlyingObject(access->getPointerOperand())))
      access->setVolatile(false);
  }
}

/// LLVM keeps a variable in memory if it is only ever copied, as the unused fields of a struct are.
void split_copies_of_unread_variables(Function& function) {
  constexpr std::uint64_t largest = 64;
  const auto only_copies = [](const User* user) {
    return isa<MemIntrinsic, LifetimeIntrinsic>(user);
  };
  SmallSetVector<MemIntrinsic*, 16> copies;
  for (AllocaInst* variable : all_of_kind<AllocaInst>(function)) {
    const std::uint64_t size = size_of(*variable);
    if (size > largest || size % 4 != 0 || variable->getAlign() < 4 ||
        !all_of(variable->users(), only_copies))
      continue;
    for (User* user : variable->users()) {
      if (auto* copy = dyn_cast<MemIntrinsic>(user)) copies.insert(copy);
    }
  }
  for (MemIntrinsic* copy : copies) split_block_copy(*copy, 4);
}

template <typename Access>
void make_plain_if_local(Access& access) {
  if (access.isSimple() || !points_to_local(access.getPointerOperand())) return;
  access.setVolatile(false);
  access.setAtomic(AtomicOrdering::NotAtomic);
}

void guard(BinaryOperator& division) {
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  const auto frozen = [&](unsigned operand) {
    Value* value = division.getOperand(operand);
    return isa<ConstantInt, ConstantDataVector>(value) ? value : builder.CreateFreeze(value);
  };
  Value* divisor = frozen(1);
  Value* traps = builder.CreateIsNull(divisor);
  const bool is_signed =
      division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  Value* is_minus_one = is_signed ? builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))
                                  : Constant::getNullValue(traps->getType());
  // The dividend has no say, so that a divisor on which the items agree stays so.
  division.setOperand(1, builder.CreateSelect(builder.CreateOr(traps, is_minus_one),
                                              ConstantInt::get(type, 1), divisor));
  if (division.getOpcode() != Instruction::SDiv) return;
  const auto uses = to_vector(make_pointer_range(division.uses()));
  builder.SetInsertPoint(division.getNextNode());
  Value* sign = builder.CreateSExt(is_minus_one, type);
  Value* quotient = builder.CreateSub(builder.CreateXor(&division, sign), sign);
  for (Use* use : uses) use->set(quotient);
}

/// LLVM rounds a product of constants even where the processor would not, so results would depend
/// on which numbers it happens to know.
void decide_contractions(Function& function, const Target& target) {
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != Intrinsic::fmuladd || call->hasAllowReassoc()) continue;
    IRBuilder<> builder(call);
    const SmallVector<Value*> terms(call->args());
    call->replaceAllUsesWith(
        target.fma ? builder.CreateIntrinsic(call->getType(), Intrinsic::fma, terms, call)
                   : builder.CreateFAdd(builder.CreateFMul(terms[0], terms[1]), terms[2]));
    call->eraseFromParent();
  }
}

}  // namespace

Result<void> retarget(Module& module, Compilation& compilation) {
  set_target(module, compilation.options.target);
  // The code generator's own calls, of `memcpy` or `floorf`, must not find the program's namesakes.
  for (GlobalValue& value : module.global_values()) {
    if (value.hasInternalLinkage()) value.setLinkage(GlobalValue::PrivateLinkage);
  }
  const bool is_exact = none_of(module, may_regroup_arithmetic);
  for (Function& function : module) {
    function.setCallingConv(CallingConv::C);
    if (!is_sub_group_op_name(function.getName())) function.removeFnAttr(Attribute::Convergent);
    if (function.isDeclaration()) continue;
    const bool cold = function.hasFnAttribute(Attribute::Cold);
    set_target(function, compilation.options.target);
    if (cold) function.addFnAttr(Attribute::Cold);
    for (Argument& argument : function.args()) {
      // LLVM takes `restrict` to mean that a barrier leaves the memory alone.
      argument.removeAttr(Attribute::NoAlias);
      if (!argument.hasByValAttr()) argument.removeAttr(Attribute::Alignment);
    }
    for_each(instructions(function), retarget_instruction);
    if (!compilation.options.target.half_arithmetic) fuse_half_products(function);
    if (!is_exact) continue;
    drop_volatile_from_private_reals<LoadInst>(function);
    drop_volatile_from_private_reals<StoreInst>(function);
  }
  return {};
}

Result<void> guard_division(Module& module, Compilation& /*compilation*/) {
  for (Function& function : module) {
    for (BinaryOperator* operation : all_of_kind<BinaryOperator>(function)) {
      if (operation->isIntDivRem() && !operation->isExact()) guard(*operation);
    }
  }
  return {};
}

Result<void> simplify(Module& module, Compilation& compilation) {
  for (Function& function : module) decide_contractions(function, compilation.options.target);
  SUREFOOT_TRY(
      run_llvm_passes(module, compilation.options.target,
                      "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
                      "loop-mssa(loop-rotate,licm),loop(loop-deletion,loop-unroll-full),sroa,gvn<"
                      "no-pre;no-load-pre>,"
                      "instcombine<no-verify-fixpoint>,dse,adce,simplifycfg),globaldce"));
  // Splitting one struct can free the others that it is copied from or to.
  const auto variables = [&] { return all_of_kind<AllocaInst>(kernel_function(module)).size(); };
  for (std::size_t left = variables(), before = SIZE_MAX; left != 0 && left < before;
       before = std::exchange(left, variables())) {
    split_copies_of_unread_variables(kernel_function(module));
    SUREFOOT_TRY(run_llvm_passes(module, compilation.options.target,
                                 "function(sroa,instcombine<no-verify-fixpoint>)"));
  }
  // These describe one item, and would be wrong for a wave or a group.
  for (IntrinsicInst* call : all_of_kind<IntrinsicInst>(kernel_function(module))) {
    if (call->isAssumeLikeIntrinsic() && call->use_empty()) call->eraseFromParent();
  }
  return {};
}

Result<void> relax_local_atomics(Module& module, Compilation& /*compilation*/) {
  for (Instruction* instruction : all_of_kind<Instruction>(kernel_function(module))) {
    if (auto* update = dyn_cast<AtomicRMWInst>(instruction)) {
      if (points_to_local(update->getPointerOperand())) lowerAtomicRMWInst(update);
    } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(instruction)) {
      if (points_to_local(exchange->getPointerOperand())) lowerAtomicCmpXchgInst(exchange);
    } else if (auto* load = dyn_cast<LoadInst>(instruction)) {
      make_plain_if_local(*load);
    } else if (auto* store = dyn_cast<StoreInst>(instruction)) {
      make_plain_if_local(*store);
    }
  }
  return {};
}

Result<void> optimise(Module& module, Compilation& compilation) {
  // Where the items are not in lanes, the iterations of an item's own loops can be. Code that was
  // asked to be scalar is what other code is checked against, and stays plain.
  const bool has_free_lanes = compilation.shape.lanes == 1 && compilation.options.lanes != 1;
  return run_llvm_passes(
      module, compilation.options.target,
      fmt::format(
          "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
          "loop-mssa(licm),loop(indvars,loop-deletion),gvn,instcombine<no-verify-fixpoint>,adce,"
          "simplifycfg,{}sink,div-rem-pairs),globaldce",
          has_free_lanes ? "loop-mssa(loop-rotate,licm),loop-vectorize,"
                           "instcombine<no-verify-fixpoint>,simplifycfg,loop-unroll<O2>,"
                           "instcombine<no-verify-fixpoint>,loop-mssa(licm),"
                         : ""));
}

}  // namespace surefoot::compiler
