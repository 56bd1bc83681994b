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
bool can_run_idle(const BasicBlock& block, const CanonicalCfg& cfg, const Uniformity& uniformity) {
  const Instruction* branch = block.getTerminator();
  if (branch->getNumSuccessors() != 1 && !uniformity.varies(branch)) return false;
  const BasicBlock* next = block.getSingleSuccessor();
  if (next != nullptr && cfg.loops().isLoopHeader(next) && cfg.index(next) > cfg.index(&block))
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

LinearisationPlan::LinearisationPlan(const CanonicalCfg& cfg, const Uniformity& uniformity)
    : cfg_(cfg),
      uniformity_(uniformity),
      blocks_(cfg.order().size()),
      pending_(2 * blocks_.size()),
      may_be_empty_(2 * blocks_.size()) {
  for (BasicBlock* block : cfg.order()) plan(block);
}

void LinearisationPlan::plan(BasicBlock* block) {
  const unsigned index = cfg_.index(block);
  const Loop* loop = cfg_.loop_of(block);
  const bool loop_diverges = loop != nullptr && uniformity_.diverges(loop);
  BlockPlan& planned = blocks_[index];
  Places pending = std::move(pending_[2 * index]);
  if (loop_diverges && block == loop->getHeader()) {
    pending.insert(end_of(loop));
    SmallVector<BasicBlock*> exits;
    loop->getExitBlocks(exits);
    for (const BasicBlock* exit : exits) pending.insert(2 * cfg_.index(exit));
  }

  planned.mask_owner = find_mask_owner(block, pending);
  const BasicBlock* first = loop != nullptr ? loop->getHeader() : cfg_.order().front();
  if (may_be_empty_[2 * index] && planned.mask_owner != at(first).mask_owner) {
    planned.may_be_idle = can_run_idle(*block, cfg_, uniformity_);
    if (!planned.may_be_idle) planned.skip_to = go_to_earliest(pending, {}, false);
  }

  const bool parts = uniformity_.varies(block->getTerminator());
  SmallVector<unsigned, 2> targets;
  for (BasicBlock* next : successors(block)) {
    const bool goes_back = cfg_.index(next) <= index;
    const unsigned target = goes_back ? end_of(loop) : 2 * cfg_.index(next);
    if (parts) {
      targets.push_back(target);
    } else if (goes_back && !loop_diverges) {
      planned.next.push_back({next});
    } else {
      planned.next.push_back(go_to_earliest(pending, target, !planned.may_be_idle));
    }
  }
  if (parts) planned.next.push_back(go_to_earliest(pending, targets, false));
  if (loop_diverges && block == loop->getLoopLatch()) {
    planned.after_loop = go_to_earliest(pending_[end_of(loop)], {}, false);
  }
}

BasicBlock* LinearisationPlan::find_mask_owner(BasicBlock* block, const Places& pending) const {
  const Loop* loop = cfg_.loop_of(block);
  if (block == cfg_.order().front()) return block;
  if (loop != nullptr && block == loop->getHeader()) {
    return uniformity_.diverges(loop) ? block : at(loop->getLoopPreheader()).mask_owner;
  }
  if (loop == nullptr && pending.empty()) return cfg_.order().front();
  if (loop != nullptr && !uniformity_.diverges(loop) &&
      (pending.empty() || *pending.begin() > end_of(loop))) {
    return at(loop->getHeader()).mask_owner;
  }
  const DomTreeNode* above = cfg_.dominators()[block]->getIDom();
  while (cfg_.loop_of(above->getBlock()) != loop) above = above->getIDom();
  return always_leads_to(above->getBlock(), block) ? at(above->getBlock()).mask_owner : block;
}

bool LinearisationPlan::always_leads_to(const BasicBlock* from, const BasicBlock* to) const {
  SmallPtrSet<const BasicBlock*, 16> seen{to};
  SmallVector<const BasicBlock*> open{from};
  while (!open.empty()) {
    for (const BasicBlock* next : successors(open.pop_back_val())) {
      if (cfg_.index(next) > cfg_.index(to)) return false;
      if (seen.insert(next).second) open.push_back(next);
    }
  }
  return true;
}

unsigned LinearisationPlan::end_of(const Loop* loop) const {
  return 2 * cfg_.index(loop->getLoopLatch()) + 1;
}

/// `with_lanes` says that the one target is sure to have an active lane.
LinearisationPlan::Place LinearisationPlan::go_to_earliest(Places pending,
                                                           ArrayRef<unsigned> targets,
                                                           bool with_lanes) {
  pending.insert(targets.begin(), targets.end());
  const unsigned earliest = pending.extract(pending.begin()).value();
  pending_[earliest].merge(pending);
  if (!with_lanes || earliest != targets.front()) may_be_empty_[earliest] = true;
  return {cfg_.order()[earliest / 2], earliest % 2 != 0};
}

}  // namespace surefoot::compiler
