#include "compiler/facts/taint.hpp"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Operator.h>

#include "compiler/builtins/host_symbols.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::judge {

using namespace llvm;

namespace {

/// Whether this picks one of the two numbers that it compares, as a minimum or a maximum does. A
/// near tie then changes its result only a little.
bool is_extremum(const Instruction& instruction) {
  const auto* choice = dyn_cast<SelectInst>(&instruction);
  const auto* test = choice != nullptr ? dyn_cast<FCmpInst>(choice->getCondition()) : nullptr;
  return test != nullptr && std::minmax({test->getOperand(0), test->getOperand(1)}) ==
                                std::minmax({choice->getOperand(1), choice->getOperand(2)});
}

bool is_pointer_difference(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::Sub &&
         isa<PtrToIntOperator>(instruction.getOperand(0)) &&
         isa<PtrToIntOperator>(instruction.getOperand(1));
}

/// Atomic operations of one family give the same sum in any order. Exchanges are of none.
std::optional<AtomicRMWInst::BinOp> family_of(const Instruction& atomic) {
  const auto* update = dyn_cast<AtomicRMWInst>(&atomic);
  if (update == nullptr || update->getOperation() == AtomicRMWInst::Xchg) return std::nullopt;
  return update->getOperation() == AtomicRMWInst::Sub ? AtomicRMWInst::Add : update->getOperation();
}

/// What becomes of the rounding errors among an instruction's inputs.
Taint carry_rounding(const Instruction& instruction, Taint inputs) {
  if ((inputs & influence::rounding) == 0) return inputs;
  const Type* type = instruction.getType()->getScalarType();
  if (isa<BitCastInst>(instruction) &&
      type != instruction.getOperand(0)->getType()->getScalarType()) {
    return (inputs & ~influence::rounding) | influence::untyped;
  }
  if (type->isIntOrPtrTy()) {
    const bool is_bits = isa<LoadInst>(instruction) || instruction.isAtomic();
    return (inputs & ~influence::rounding) | (is_bits ? influence::untyped : influence::decisions);
  }
  return arithmetic_of(instruction).jumps ? inputs | influence::decisions : inputs;
}

/// What an instruction adds of its own.
Taint origins_in(const Instruction& instruction) {
  const Arithmetic arithmetic = arithmetic_of(instruction);
  Taint origins = (arithmetic.computes ? influence::floats : 0) |
                  (arithmetic.rounds ? influence::rounding : 0) |
                  (arithmetic.approximates ? influence::approximations : 0);
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const std::string_view name = call->getCalledOperand()->getName();
    const WorkItemFunction* query = work_item_function(name);
    if (query != nullptr && query->reveals_groups) origins |= influence::groups;
    if (name == builtins::printf_symbol) origins |= influence::addresses;
  }
  return origins;
}

class Tracer {
 public:
  Tracer(Function& kernel, const Objects& objects)
      : objects_(objects), order_(&kernel), post_dominators_(kernel), contents_(objects.count()) {
    note_accesses();
    while (std::exchange(changed_, false)) {
      for (BasicBlock* block : order_) visit(*block);
    }
  }

  [[nodiscard]] const std::vector<Taint>& contents() const { return contents_; }

 private:
  struct Touch {
    unsigned object;
    bool reads, writes;
  };

  void note_accesses() {
    bool has_barrier = false;
    for (BasicBlock* block : order_) {
      written_before_[block].resize(objects_.count());
      for (Instruction& instruction : *block) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        has_barrier |= call != nullptr && is_barrier_name(call->getCalledOperand()->getName());
        for (const Access& access : accesses_of(instruction)) {
          for (const unsigned object : objects_.behind(access.pointer)) {
            touches_[&instruction].push_back({object, access.reads, access.writes});
            if (instruction.isAtomic()) note_atomic(instruction, object);
          }
        }
      }
    }
    // A barrier orders only the items that happen to share a group.
    if (has_barrier) everywhere_ = influence::groups;
  }

  void note_atomic(const Instruction& atomic, unsigned object) {
    const auto family = family_of(atomic);
    if (!family || families_.try_emplace(object, *family).first->second != *family) {
      contents_[object] |= influence::atomics;
    }
  }

  void add(Taint& set, Taint more) {
    changed_ |= (more & ~set) != 0;
    set |= more;
  }

  [[nodiscard]] Taint of(const Value* value) const {
    return values_.lookup(value) | (isa<PtrToIntOperator>(value) ? influence::addresses : 0);
  }

  [[nodiscard]] Taint inputs_of(const Instruction& instruction) const {
    if (is_extremum(instruction)) {
      return of(instruction.getOperand(1)) | of(instruction.getOperand(2)) | influence::floats;
    }
    Taint inputs = isa<PHINode>(instruction) ? joins_.lookup(instruction.getParent()) : 0;
    const bool addresses_cancel = is_pointer_difference(instruction);
    for (const Value* operand : instruction.operand_values()) {
      inputs |= addresses_cancel ? values_.lookup(operand) : of(operand);
    }
    return inputs;
  }

  void visit(BasicBlock& block) {
    BitVector written = written_before_[&block];
    for (const Instruction& instruction : block) visit(instruction, written);
    for (const BasicBlock* next : successors(&block)) {
      changed_ |= written.test(written_before_[next]);
      written_before_[next] |= written;
    }
  }

  void visit(const Instruction& instruction, BitVector& written) {
    const auto touches = touches_.lookup(&instruction);
    Taint inputs = inputs_of(instruction);
    for (const auto& [object, reads, writes] : touches) {
      if (!reads) continue;
      inputs |= objects_.influence_of(object) | (written[object] ? contents_[object] : 0);
    }
    const Taint result = carry_rounding(instruction, inputs) | origins_in(instruction);
    const Taint effect = result | controls_.lookup(instruction.getParent()) | everywhere_;
    for (const auto& [object, reads, writes] : touches) {
      if (!writes) continue;
      written.set(object);
      add(contents_[object], effect | objects_.influence_of(object) |
                                 (objects_.is_local(object) ? influence::groups : 0));
    }
    if (instruction.isTerminator() && result != values_.lookup(&instruction)) {
      spread_from(*instruction.getParent(), result);
    }
    add(values_[&instruction], result | (instruction.isAtomic() ? influence::atomics : 0));
  }

  /// A branch decides which blocks run until its paths meet again, and which values arrive there.
  void spread_from(const BasicBlock& branching, Taint condition) {
    const auto* dominator = post_dominators_.getNode(&branching)->getIDom();
    const BasicBlock* meeting = dominator != nullptr ? dominator->getBlock() : nullptr;
    SmallPtrSet<const BasicBlock*, 16> seen;
    SmallVector<const BasicBlock*> pending(successors(&branching));
    while (!pending.empty()) {
      const BasicBlock* block = pending.pop_back_val();
      if (!seen.insert(block).second) continue;
      add(joins_[block], condition);
      if (block == meeting) continue;
      add(controls_[block], condition);
      append_range(pending, successors(block));
    }
  }

  const Objects& objects_;
  ReversePostOrderTraversal<Function*> order_;
  PostDominatorTree post_dominators_;
  DenseMap<const Instruction*, SmallVector<Touch, 2>> touches_;
  DenseMap<unsigned, AtomicRMWInst::BinOp> families_;
  Taint everywhere_ = 0;

  std::vector<Taint> contents_;
  DenseMap<const Value*, Taint> values_;
  DenseMap<const BasicBlock*, Taint> controls_;  ///< Of whether a block runs,
  DenseMap<const BasicBlock*, Taint> joins_;     ///< and of the way by which it is reached.
  DenseMap<const BasicBlock*, BitVector> written_before_;
  bool changed_ = true;
};

}  // namespace

std::vector<Taint> trace_influences(Function& kernel, const Objects& objects) {
  return Tracer(kernel, objects).contents();
}

}  // namespace surefoot::compiler::judge
