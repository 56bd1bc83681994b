#include "compiler/analysis/pointer_paths.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// In bytes. With a wave's own span, this stays within what `small_limit` leaves free.
constexpr std::uint64_t longest_way_back = 1 << 22;

using PointerSteps = SmallSetVector<const Value*, 16>;

bool derives_a_pointer(const Value* value) {
  return isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(value);
}

bool is_address_of_access(const Use& use) {
  const User* user = use.getUser();
  if (isa<StoreInst>(user)) return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  return isa<MemIntrinsic>(user) ||
         (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(user) && use.getOperandNo() == 0);
}

/// Adds the pointers that those in `steps` come from. False if one has an unknown origin.
bool add_pointer_sources(PointerSteps& steps) {
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (isa<Argument, AllocaInst, GlobalVariable, ConstantData>(steps[at])) continue;
    if (!derives_a_pointer(steps[at])) return false;
    for (const Value* operand : cast<User>(steps[at])->operand_values()) {
      if (operand->getType()->isPointerTy()) steps.insert(operand);
    }
  }
  return true;
}

/// Adds the pointers that come from those in `steps`, up to the first accesses. False if one is
/// compared, stored or the like before that.
bool add_derived_pointers(PointerSteps& steps) {
  for (std::size_t at = 0; at < steps.size(); ++at) {
    // Where a pointer is accessed it lies in its buffer, whatever is done with it next. Only the
    // same block will do, since after `linearise` an earlier one may have had other lanes.
    SmallPtrSet<const BasicBlock*, 4> accessed_in;
    for (const Use& use : steps[at]->uses()) {
      if (is_address_of_access(use) && !isa<MemIntrinsic>(use.getUser()))
        accessed_in.insert(block_of(use));
    }
    for (const Use& use : steps[at]->uses()) {
      if (is_address_of_access(use) || accessed_in.contains(block_of(use))) continue;
      if (!derives_a_pointer(use.getUser())) return false;
      steps.insert(use.getUser());
    }
  }
  return true;
}

/// The most bytes that a step subtracts.
std::uint64_t way_back(const GEPOperator& step, const DataLayout& layout) {
  std::uint64_t bytes = 0;
  for (auto at = gep_type_begin(step); at != gep_type_end(step); ++at) {
    const Value* index = at.getOperand();
    if (at.isStruct() || isKnownNonNegative(index, layout)) continue;
    const APInt least = computeConstantRange(index, true).getSignedMin();
    if (!least.isNegative()) continue;
    bytes = SaturatingMultiplyAdd<std::uint64_t>(least.abs().getLimitedValue(),
                                                 at.getSequentialElementStride(layout), bytes);
  }
  return bytes;
}

}  // namespace

bool only_moves_forward(const GetElementPtrInst& address) {
  PointerSteps steps;
  steps.insert(&address);
  PointerSteps later = steps;
  if (!add_pointer_sources(steps) || !add_derived_pointers(later)) return false;
  steps.set_union(later);
  std::uint64_t bytes = 0;
  for (const Value* pointer : steps) {
    if (const auto* step = dyn_cast<GEPOperator>(pointer))
      bytes = SaturatingAdd(bytes, way_back(*step, address.getDataLayout()));
  }
  // A loop may take a step any number of times.
  return bytes <= (any_of(steps, IsaPred<PHINode>) ? 0 : longest_way_back);
}

}  // namespace surefoot::compiler
