#include "compiler/analysis/linearisation_plan.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

namespace surefoot::compiler {

using namespace llvm;

namespace {

/// Testing a mask costs about as much as this many instructions, counting wrong predictions.
constexpr unsigned cheap_block = 12;

bool is_rare(const BasicBlock& block) {
  const BasicBlock* before = block.getSinglePredecessor();
  return before != nullptr && before->getTerminator()->hasMetadata(LLVMContext::MD_prof);
}

/// Memory accesses and loops need an active lane, and so does a branch that stays a branch.
bool can_run_idle(const BasicBlock& block, const Flow& flow, const Uniformity& uniformity) {
  const Instruction* branch = block.getTerminator();
  if (branch->getNumSuccessors() != 1 && !uniformity.varies(branch)) return false;
  const BasicBlock* next = block.getSingleSuccessor();
  if (next != nullptr && flow.loops().isLoopHeader(next) && flow.index(next) > flow.index(&block))
    return false;
  unsigned size = 0;
  for (const Instruction& instruction :
       make_range(block.getFirstNonPHIIt(), branch->getIterator())) {
    if (instruction.mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(&instruction))
      return false;
    ++size;
  }
  return size <= (is_rare(block) ? 1 : cheap_block);
}

}  // namespace

LinearisationPlan::LinearisationPlan(const Flow& flow, const Uniformity& uniformity)
    : flow_(flow),
      uniformity_(uniformity),
      stops_(flow.order().size()),
      pending_(2 * stops_.size()),
      may_be_empty_(2 * stops_.size()) {
  for (BasicBlock* block : flow.order()) plan(block);
}

void LinearisationPlan::plan(BasicBlock* block) {
  const unsigned index = flow_.index(block);
  const Loop* loop = flow_.loop_of(block);
  const bool loop_diverges = loop != nullptr && uniformity_.diverges(loop);
  Stop& stop = stops_[index];
  Places pending = std::move(pending_[2 * index]);
  if (loop_diverges && block == loop->getHeader()) {
    pending.insert(end_of(loop));
    SmallVector<BasicBlock*> exits;
    loop->getExitBlocks(exits);
    for (const BasicBlock* exit : exits) pending.insert(2 * flow_.index(exit));
  }

  stop.mask_owner = find_mask_owner(block, pending);
  const BasicBlock* first = loop != nullptr ? loop->getHeader() : flow_.order().front();
  if (may_be_empty_[2 * index] && stop.mask_owner != at(first).mask_owner) {
    stop.may_be_idle = can_run_idle(*block, flow_, uniformity_);
    if (!stop.may_be_idle) stop.skip_to = go_to_earliest(pending, {}, false);
  }

  const bool parts = uniformity_.varies(block->getTerminator());
  SmallVector<unsigned, 2> targets;
  for (BasicBlock* next : successors(block)) {
    const bool goes_back = flow_.index(next) <= index;
    const unsigned target = goes_back ? end_of(loop) : 2 * flow_.index(next);
    if (parts) {
      targets.push_back(target);
    } else if (goes_back && !loop_diverges) {
      stop.next.push_back({next});
    } else {
      stop.next.push_back(go_to_earliest(pending, target, !stop.may_be_idle));
    }
  }
  if (parts) stop.next.push_back(go_to_earliest(pending, targets, false));
  if (loop_diverges && block == loop->getLoopLatch()) {
    stop.after_loop = go_to_earliest(pending_[end_of(loop)], {}, false);
  }
}

BasicBlock* LinearisationPlan::find_mask_owner(BasicBlock* block, const Places& pending) const {
  const Loop* loop = flow_.loop_of(block);
  if (block == flow_.order().front()) return block;
  if (loop != nullptr && block == loop->getHeader()) {
    return uniformity_.diverges(loop) ? block : at(loop->getLoopPreheader()).mask_owner;
  }
  if (loop == nullptr && pending.empty()) return flow_.order().front();
  if (loop != nullptr && !uniformity_.diverges(loop) &&
      (pending.empty() || *pending.begin() > end_of(loop))) {
    return at(loop->getHeader()).mask_owner;
  }
  const DomTreeNode* above = flow_.dominators()[block]->getIDom();
  while (flow_.loop_of(above->getBlock()) != loop) above = above->getIDom();
  return always_leads_to(above->getBlock(), block) ? at(above->getBlock()).mask_owner : block;
}

bool LinearisationPlan::always_leads_to(const BasicBlock* from, const BasicBlock* to) const {
  SmallPtrSet<const BasicBlock*, 16> seen{to};
  SmallVector<const BasicBlock*> open{from};
  while (!open.empty()) {
    for (const BasicBlock* next : successors(open.pop_back_val())) {
      if (flow_.index(next) > flow_.index(to)) return false;
      if (seen.insert(next).second) open.push_back(next);
    }
  }
  return true;
}

unsigned LinearisationPlan::end_of(const Loop* loop) const {
  return 2 * flow_.index(loop->getLoopLatch()) + 1;
}

/// `with_lanes` says that the one target is sure to have an active lane.
LinearisationPlan::Place LinearisationPlan::go_to_earliest(Places pending,
                                                           ArrayRef<unsigned> targets,
                                                           bool with_lanes) {
  pending.insert(targets.begin(), targets.end());
  const unsigned earliest = pending.extract(pending.begin()).value();
  pending_[earliest].merge(pending);
  if (!with_lanes || earliest != targets.front()) may_be_empty_[earliest] = true;
  return {flow_.order()[earliest / 2], earliest % 2 != 0};
}

}  // namespace surefoot::compiler
