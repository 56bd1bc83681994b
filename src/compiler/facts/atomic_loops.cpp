#include "compiler/facts/atomic_loops.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/facts/effects.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

/// In instructions. The idioms take about ten.
constexpr std::size_t largest_loop = 500;

Value* without_bitcasts(Value* value) {
  while (auto* cast = dyn_cast<BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

/// Whether two values have the same bits. Unions leave a phi for each of their types.
bool has_same_bits(Value* a, Value* b) {
  a = without_bitcasts(a);
  b = without_bitcasts(b);
  const auto* first = dyn_cast<PHINode>(a);
  const auto* second = dyn_cast<PHINode>(b);
  if (first == nullptr || second == nullptr || first->getParent() != second->getParent()) {
    return a == b;
  }
  return all_of(first->blocks(), [&](const BasicBlock* from) {
    return without_bitcasts(first->getIncomingValueForBlock(from)) ==
           without_bitcasts(second->getIncomingValueForBlock(from));
  });
}

/// `old = old OP operand`, where the operand may be a product.
struct Update {
  AtomicRMWInst::BinOp operation;
  Value* operand;
  Value* factor = nullptr;

  bool operator==(const Update&) const = default;
};

std::optional<Update> match_arithmetic(Value* updated, Value* old) {
  auto* step = dyn_cast<Instruction>(without_bitcasts(updated));
  if (step == nullptr || !step->getType()->isFloatingPointTy()) return std::nullopt;
  const auto is_old = [&](unsigned index) { return has_same_bits(step->getOperand(index), old); };
  const auto commuting = [&](AtomicRMWInst::BinOp operation) -> std::optional<Update> {
    if (!is_old(0) && !is_old(1)) return std::nullopt;
    return Update{operation, step->getOperand(is_old(0) ? 1 : 0)};
  };
  const std::string_view name = called_name(*step);
  if (step->getOpcode() == Instruction::FAdd) return commuting(AtomicRMWInst::FAdd);
  if (name == "fmax" || name == "max") return commuting(AtomicRMWInst::FMax);
  if (name == "fmin" || name == "min") return commuting(AtomicRMWInst::FMin);
  if (step->getOpcode() == Instruction::FSub && is_old(0)) {
    return Update{AtomicRMWInst::FSub, step->getOperand(1)};
  }
  if ((name == "llvm.fmuladd" || name == "fma" || name == "mad") && is_old(2)) {
    return Update{AtomicRMWInst::FAdd, step->getOperand(0), step->getOperand(1)};
  }
  return std::nullopt;
}

/// A `while` loop computes the new value once before it and once in its body.
std::optional<Update> match_update(Value* updated, Value* old) {
  const auto* news = dyn_cast<PHINode>(without_bitcasts(updated));
  const auto* olds = dyn_cast<PHINode>(without_bitcasts(old));
  if (news == nullptr) return match_arithmetic(updated, old);
  if (olds == nullptr || olds->getParent() != news->getParent()) return std::nullopt;
  std::optional<Update> common;
  for (const BasicBlock* from : news->blocks()) {
    const auto update = match_arithmetic(news->getIncomingValueForBlock(from),
                                         olds->getIncomingValueForBlock(from));
    if (!update || (common && update != common)) return std::nullopt;
    common = update;
  }
  return common;
}

/// An innermost loop whose only effects are atomic operations just before its only exit.
class AtomicLoop {
 public:
  static std::optional<AtomicLoop> match(Loop& loop) {
    BasicBlock* exiting = loop.getExitingBlock();
    auto* exit = exiting != nullptr ? dyn_cast<BranchInst>(exiting->getTerminator()) : nullptr;
    if (!loop.isInnermost() || exit == nullptr) return {};
    AtomicLoop found(loop, *exit);
    for (BasicBlock* block : loop.blocks()) {
      for (Instruction& instruction : *block) found.body_.push_back(&instruction);
    }
    if (found.body_.size() > largest_loop) return {};
    for (Instruction* instruction : found.body_) {
      if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
          instruction->getParent() == exiting) {
        found.atomics_.push_back(instruction);
      } else if (instruction->mayWriteToMemory() && !isa<LoadInst>(instruction)) {
        return {};
      }
    }
    if (found.atomics_.empty() || !found.find_varying()) return {};
    return found;
  }

  bool raise() {
    const auto update = atomics_.size() == 1 ? match_compare_exchange() : match_exchanges();
    Value* pointer = atomics_.front()->getOperand(0);
    if (!update || varying_.contains(pointer) || varying_.contains(update->operand) ||
        varying_.contains(update->factor)) {
      return false;
    }
    IRBuilder<> builder(&exit_);
    Value* operand = update->operand;
    if (update->factor != nullptr) operand = builder.CreateFMul(operand, update->factor);
    builder.CreateAtomicRMW(update->operation, pointer, operand, {}, AtomicOrdering::Monotonic);
    exit_.setCondition(builder.getInt1(exits_if_true()));
    for (Instruction* atomic : atomics_) {
      atomic->replaceAllUsesWith(PoisonValue::get(atomic->getType()));
      atomic->eraseFromParent();
    }
    return true;
  }

 private:
  AtomicLoop(Loop& loop, BranchInst& exit) : loop_(loop), exit_(exit) {}

  /// Finds the values that may change from one try to the next. False if the code after the loop
  /// uses one. A plain load counts as fixed: if it races with atomics, the taint analysis sees
  /// that.
  bool find_varying() {
    SmallVector<Instruction*> pending;
    for (Instruction* instruction : body_) {
      if (isa<PHINode>(instruction) || instruction->isAtomic()) pending.push_back(instruction);
    }
    while (!pending.empty()) {
      Instruction* value = pending.pop_back_val();
      if (!loop_.contains(value)) return false;
      if (!varying_.insert(value).second) continue;
      for (User* user : value->users()) pending.push_back(cast<Instruction>(user));
    }
    return true;
  }

  [[nodiscard]] bool exits_if_true() const { return !loop_.contains(exit_.getSuccessor(0)); }

  /// What `is_result` must equal for the loop to end. Null if it ends on another condition.
  Value* awaited(function_ref<bool(Value*)> is_result) const {
    const auto* test = dyn_cast<CmpInst>(exit_.getCondition());
    if (test == nullptr) return nullptr;
    const auto predicate = exits_if_true() ? test->getPredicate() : test->getInversePredicate();
    if (predicate != CmpInst::ICMP_EQ && predicate != CmpInst::FCMP_OEQ) return nullptr;
    for (const unsigned side : {0, 1}) {
      if (is_result(without_bitcasts(test->getOperand(side)))) return test->getOperand(1 - side);
    }
    return nullptr;
  }

  /// `while (!atomic_compare_exchange_weak(p, &old, ...))`
  [[nodiscard]] bool ends_on_success(AtomicCmpXchgInst* swap) const {
    using namespace PatternMatch;
    const auto succeeded = m_ExtractValue<1>(m_Specific(swap));
    return exits_if_true() ? PatternMatch::match(exit_.getCondition(), succeeded)
                           : PatternMatch::match(exit_.getCondition(), m_Not(succeeded));
  }

  /// `do old = ...; while (cmpxchg(p, old, old + x) != old)`. Any guess at `old` will do.
  [[nodiscard]] std::optional<Update> match_compare_exchange() const {
    using namespace PatternMatch;
    auto* swap = dyn_cast<AtomicCmpXchgInst>(atomics_.front());
    if (swap == nullptr) return std::nullopt;
    if (ends_on_success(swap))
      return match_update(swap->getNewValOperand(), swap->getCompareOperand());
    Value* expected = awaited([&](Value* value) {
      return PatternMatch::match(value, m_ExtractValue<0>(m_Specific(swap)));
    });
    if (expected == nullptr || !has_same_bits(expected, swap->getCompareOperand())) return {};
    return match_update(swap->getNewValOperand(), expected);
  }

  /// `for (rest = x; (rest = xchg(p, xchg(p, 0) + rest)) != 0;)`
  [[nodiscard]] std::optional<Update> match_exchanges() const {
    const auto is_exchange = [&](Instruction* atomic) {
      const auto* update = dyn_cast<AtomicRMWInst>(atomic);
      return update != nullptr && update->getOperation() == AtomicRMWInst::Xchg &&
             atomic->getOperand(0) == atomics_.front()->getOperand(0);
    };
    const auto is_zero = [](Value* value) {
      return isa_and_nonnull<Constant>(value) && cast<Constant>(value)->isNullValue();
    };
    if (atomics_.size() != 2 || !all_of(atomics_, is_exchange)) return std::nullopt;
    Instruction* take = atomics_[0];
    Instruction* put = atomics_[1];
    const auto sum = match_arithmetic(put->getOperand(1), take);
    if (!sum || sum->operation != AtomicRMWInst::FAdd || sum->factor != nullptr ||
        !is_zero(take->getOperand(1)) || !is_zero(awaited([&](Value* v) { return v == put; }))) {
      return std::nullopt;
    }
    const auto* rest = dyn_cast<PHINode>(sum->operand);
    BasicBlock* before = nullptr;
    BasicBlock* latch = nullptr;
    if (rest == nullptr || rest->getParent() != loop_.getHeader() ||
        !loop_.getIncomingAndBackEdge(before, latch) ||
        without_bitcasts(rest->getIncomingValueForBlock(latch)) != put) {
      return std::nullopt;
    }
    return Update{AtomicRMWInst::FAdd, rest->getIncomingValueForBlock(before)};
  }

  Loop& loop_;
  BranchInst& exit_;
  std::vector<Instruction*> body_;
  SmallVector<Instruction*, 2> atomics_;
  SmallPtrSet<const Value*, 16> varying_;
};

}  // namespace

bool raise_atomic_loops(Function& kernel) {
  if (none_of(instructions(kernel), [](const Instruction& i) { return i.isAtomic(); }))
    return false;
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  bool raised = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    if (auto found = AtomicLoop::match(*loop)) raised |= found->raise();
  }
  return raised;
}

}  // namespace surefoot::compiler::facts
