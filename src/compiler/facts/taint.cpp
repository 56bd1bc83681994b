#include "compiler/facts/taint.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Operator.h>

#include <deque>

#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler::facts {

using namespace llvm;

namespace {

/// The sources that mean a small difference in a float, as long as it stays a float.
constexpr std::uint32_t small_errors =
    Taint::rounding | Taint::float_inputs | Taint::atomic_sums | Taint::special_values;

/// Whether this picks one of the two numbers that it compares, as a minimum or a maximum does. A
/// near tie then changes its result only a little.
bool is_extremum(const Instruction& instruction) {
  const auto* choice = dyn_cast<SelectInst>(&instruction);
  const auto* test = choice != nullptr ? dyn_cast<FCmpInst>(choice->getCondition()) : nullptr;
  return test != nullptr && std::minmax({test->getOperand(0), test->getOperand(1)}) ==
                                std::minmax({choice->getOperand(1), choice->getOperand(2)});
}

/// What becomes of the small errors among an instruction's inputs.
std::uint32_t carry_small_errors(const Instruction& instruction, Taint inputs) {
  if (!inputs.has(small_errors) || is_only_copied(instruction)) return inputs.sources;
  const auto magnified = [&](std::uint32_t from_rounding) {
    return Taint::float_decisions | (inputs.has(Taint::rounding) ? from_rounding : 0U) |
           (inputs.has(Taint::atomic_sums) ? Taint::atomics : 0U);
  };
  const std::uint32_t others = inputs.sources & ~small_errors;
  const Type* type = instruction.getType()->getScalarType();
  if (isa<BitCastInst>(instruction) &&
      type != instruction.getOperand(0)->getType()->getScalarType()) {
    return others | magnified(Taint::untyped);
  }
  if (type->isIntOrPtrTy()) {
    const bool is_bits = isa<LoadInst>(instruction) || instruction.isAtomic();
    return others | magnified(is_bits ? Taint::untyped : Taint::decisions);
  }
  return inputs.sources | (arithmetic_of(instruction).jumps ? magnified(Taint::decisions) : 0U);
}

/// The sources that an instruction adds of its own.
std::uint32_t sources_in(const Instruction& instruction, Taint inputs) {
  std::uint32_t sources = 0;
  const Arithmetic arithmetic = arithmetic_of(instruction);
  if (arithmetic.computes) sources |= Taint::floats;
  if (arithmetic.rounds) sources |= Taint::rounding;
  if (arithmetic.normalises || is_extremum(instruction)) sources |= Taint::special_values;
  if (arithmetic.approximates) sources |= Taint::approximations;
  const bool is_real = instruction.getType()->isFPOrFPVectorTy();
  if (is_real && isa<LoadInst, BitCastInst>(instruction) && inputs.memory != 0) {
    sources |= Taint::float_inputs;
  }
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction); update != nullptr && is_real) {
    const auto operation = update->getOperation();
    const bool sums = operation == AtomicRMWInst::FAdd || operation == AtomicRMWInst::FSub;
    sources |=
        Taint::floats | (sums ? Taint::rounding | Taint::atomic_sums : Taint::special_values);
  }
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    const WorkItemFunction* query = work_item_function(call->getCalledOperand()->getName());
    if ((query != nullptr && query->reveals_groups) || calls_collective(instruction))
      sources |= Taint::groups;
    // With options for fast math, ordinary functions may be the native ones.
    if (arithmetic.rounds && !arithmetic.cancels && call->hasApproxFunc()) {
      sources |= Taint::approximations;
    }
    if (calls_printf(instruction)) sources |= Taint::addresses;
    if (calls_unknown_code(instruction)) sources |= Taint::unknown;
  }
  return sources;
}

class TaintTracer {
 public:
  TaintTracer(Function& kernel, const PointsTo& points_to, PlainAccesses plain)
      : points_to_(points_to),
        accesses_(order_accesses(kernel, points_to, plain)),
        readers_(points_to.count()) {
    result_.written.resize(points_to.count());
    result_.is_read.resize(points_to.count());
    find_control_dependences(kernel);
    for (const BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel)) {
      controls_[block] = {};
      for (const Instruction& instruction : *block) add_instruction(instruction);
    }
    propagate();
    if (plain == PlainAccesses::may_race && taint_after_spin_loops(kernel)) propagate();
  }

  KernelTaints take() { return std::move(result_); }

 private:
  /// A branch decides whether the blocks run that post-dominate a successor but not the branch.
  void find_control_dependences(Function& kernel) {
    const PostDominatorTree tree(kernel);
    for (const BasicBlock& block : kernel) {
      const DomTreeNode* join = tree.getNode(&block)->getIDom();
      SmallPtrSet<const DomTreeNode*, 8> seen;
      for (const BasicBlock* next : successors(&block)) {
        for (const DomTreeNode* node = tree.getNode(next);
             node != join && node->getBlock() != nullptr && seen.insert(node).second;
             node = node->getIDom()) {
          controlled_[&block].push_back(node->getBlock());
        }
      }
    }
  }

  void add_instruction(const Instruction& instruction) {
    enqueue(instruction);
    // A barrier orders only the items that happen to share a group.
    if (calls_barrier(instruction) || called_name(instruction) == "sub_group_barrier")
      everywhere_.sources = Taint::groups;
    for (const ObjectAccess& access : accesses(instruction)) {
      if (!access.reads) continue;
      result_.is_read[access.object] = true;
      if (access.sees_writes) readers_[access.object].push_back(&instruction);
    }
  }

  /// What follows a loop that waits on atomics, such as a lock's critical section, runs in an order
  /// that they choose, although no branch leads around it. Returns whether there is such a loop.
  bool taint_after_spin_loops(Function& kernel) {
    if (none_of(instructions(kernel), may_synchronise)) return false;
    const DominatorTree dominators(kernel);
    const LoopInfo loops(dominators);
    df_iterator_default_set<const BasicBlock*> seen;
    for (const BasicBlock& exiting : kernel) {
      const Loop* loop = loops.getLoopFor(&exiting);
      if (loop == nullptr || seen.count(&exiting) != 0 || !loop->isLoopExiting(&exiting) ||
          !taints_.lookup(exiting.getTerminator()).has(Taint::atomics) || !synchronises(*loop)) {
        continue;
      }
      for (const BasicBlock* block : depth_first_ext(&exiting, seen)) {
        add_control(*block, {Taint::atomics});
      }
    }
    return !seen.empty();
  }

  bool synchronises(const Loop& loop) {
    const auto [known, is_new] = synchronising_.try_emplace(&loop);
    if (is_new) {
      known->second = any_of(
          loop.blocks(), [](const BasicBlock* block) { return any_of(*block, may_synchronise); });
    }
    return known->second;
  }

  void propagate() {
    for (; !worklist_.empty(); worklist_.pop_front()) {
      queued_.erase(worklist_.front());
      visit(*worklist_.front());
    }
  }

  void enqueue(const Instruction& instruction) {
    const bool is_reachable = controls_.contains(instruction.getParent());
    if (is_reachable && queued_.insert(&instruction).second) worklist_.push_back(&instruction);
  }

  static bool grow(Taint& taint, Taint more) {
    const Taint before = taint;
    return (taint |= more) != before;
  }

  void add_control(const BasicBlock& block, Taint more) {
    if (!grow(controls_[&block], more)) return;
    for (const Instruction& instruction : block) enqueue(instruction);
  }

  [[nodiscard]] ArrayRef<ObjectAccess> accesses(const Instruction& instruction) const {
    const auto found = accesses_.find(&instruction);
    return found != accesses_.end() ? ArrayRef(found->second) : ArrayRef<ObjectAccess>();
  }

  [[nodiscard]] Taint inputs_of(const Instruction& instruction) const {
    if (is_extremum(instruction)) {
      return taints_.lookup(instruction.getOperand(1)) | taints_.lookup(instruction.getOperand(2)) |
             Taint{Taint::floats};
    }
    Taint inputs;
    const bool addresses_cancel = points_to_.is_offset_in_one_object(instruction);
    for (const Value* operand : instruction.operand_values()) {
      inputs |= taints_.lookup(operand);
      if (isa<PtrToIntOperator>(operand) && !addresses_cancel) inputs.sources |= Taint::addresses;
    }
    if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
      for (const BasicBlock* from : phi->blocks()) inputs |= taints_.lookup(from->getTerminator());
    }
    for (const ObjectAccess& access : accesses(instruction)) {
      if (!access.reads) continue;
      inputs.memory |= points_to_.bit_of(access.object);
      if (access.sees_writes) inputs |= result_.written[access.object].value_or(Taint{});
      if (access.is_unordered) inputs.sources |= Taint::atomics;
    }
    return inputs;
  }

  void write(const ObjectAccess& access, Taint taint) {
    if (access.is_unordered) taint.sources |= Taint::atomics;
    if (points_to_.space_of(access.object) == local_space) taint.sources |= Taint::groups;
    std::optional<Taint>& written = result_.written[access.object];
    if (!grow(written ? *written : written.emplace(), taint)) return;
    for (const Instruction* reader : readers_[access.object]) enqueue(*reader);
  }

  void visit(const Instruction& instruction) {
    const BasicBlock* block = instruction.getParent();
    const Taint control = controls_.lookup(block);
    const Taint inputs = inputs_of(instruction);
    Taint result{carry_small_errors(instruction, inputs) | sources_in(instruction, inputs),
                 inputs.memory};
    for (const ObjectAccess& access : accesses(instruction)) {
      if (access.writes) write(access, result | control | everywhere_);
    }
    if (calls_printf(instruction)) note_printed(cast<CallInst>(instruction), inputs | control);
    if (instruction.isAtomic()) result.sources |= Taint::atomics;
    if (instruction.isTerminator() || calls_collective(instruction)) result |= control;
    if (!grow(taints_[&instruction], result)) return;

    for (const User* user : instruction.users()) enqueue(*cast<Instruction>(user));
    if (!instruction.isTerminator()) return;
    for (const BasicBlock* dependent : controlled_.lookup(block)) add_control(*dependent, result);
    for (const BasicBlock* next : successors(block)) {
      for (const PHINode& phi : next->phis()) enqueue(phi);
    }
  }

  void note_printed(const CallInst& call, Taint taint) {
    // Strings are in constant memory. Any other pointer is printed as an address.
    for (const Value* argument : call.args()) {
      const Type* type = argument->getType();
      if (type->isPointerTy() && type->getPointerAddressSpace() != constant_space) {
        taint.sources |= Taint::addresses;
      }
    }
    result_.printed = result_.printed.value_or(Taint{}) | taint | everywhere_;
  }

  const PointsTo& points_to_;
  ObjectAccesses accesses_;
  std::vector<std::vector<const Instruction*>> readers_;  ///< Of what is written to each object.
  DenseMap<const BasicBlock*, SmallVector<const BasicBlock*, 2>> controlled_;
  DenseMap<const Loop*, bool> synchronising_;
  Taint everywhere_;

  /// A terminator's includes that of its block, so that it covers the edges that leave it.
  DenseMap<const Value*, Taint> taints_;
  DenseMap<const BasicBlock*, Taint> controls_;  ///< Of whether a reachable block runs.
  std::deque<const Instruction*> worklist_;
  DenseSet<const Instruction*> queued_;
  KernelTaints result_;
};

}  // namespace

KernelTaints trace_taints(Function& kernel, const PointsTo& points_to, PlainAccesses plain) {
  return TaintTracer(kernel, points_to, plain).take();
}

}  // namespace surefoot::compiler::facts
