#include "compiler/analysis/uniformity.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/passes/item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

bool is_source(const Instruction& instruction, Among among) {
  if (isa<AllocaInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return true;
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    return !call->onlyReadsMemory() && !is_barrier(*call);
  }
  return among == Among::group && isa<LoadInst>(instruction) &&
         !cast<LoadInst>(instruction).isSimple();
}

}  // namespace

Uniformity::Uniformity(const Flow& flow, Among among) : flow_(flow) {
  Function& function = *flow.order().front()->getParent();
  for (unsigned axis = 0; axis < (among == Among::group ? 3 : 1); ++axis) {
    mark(Item(function).field(Field::local_id, axis));
  }
  for (const Instruction& instruction : instructions(function)) {
    if (is_source(instruction, among)) mark(&instruction);
  }
  while (!pending_.empty()) {
    const Value* value = pending_.back();
    pending_.pop_back();
    for (const User* user : value->users()) mark(user);
    if (const auto* branch = dyn_cast<Instruction>(value); branch && branch->isTerminator()) {
      const BasicBlock* block = branch->getParent();
      part_ways(SmallVector<const BasicBlock*>(successors(block)), flow.loop_of(block));
    }
  }
}

void Uniformity::mark(const Value* value) {
  if (varying_.insert(value).second) pending_.push_back(value);
}

void Uniformity::mark_phis(const BasicBlock* block) {
  for (const PHINode& phi : block->phis()) mark(&phi);
}

void Uniformity::mark_divergent(const Loop* loop) {
  if (!divergent_.insert(loop).second) return;
  partial_.insert(loop->block_begin(), loop->block_end());
  SmallVector<BasicBlock*> exits;
  loop->getUniqueExitBlocks(exits);
  for (const BasicBlock* exit : exits) mark_phis(exit);
  part_ways(SmallVector<const BasicBlock*>(exits.begin(), exits.end()), loop->getParentLoop());
}

/// Follows items that go to different `targets` until they are all at one block again. Each block
/// on the way is labelled with the target or the join that its items came through last.
void Uniformity::part_ways(ArrayRef<const BasicBlock*> targets, const Loop* loop) {
  std::map<unsigned, const BasicBlock*> labels;
  const auto reach = [&](const BasicBlock* block, const BasicBlock* label) {
    if (loop != nullptr && !loop->contains(block)) return mark_divergent(loop);
    if (loop != nullptr && block == loop->getHeader()) return;
    const auto [known, is_first] = labels.emplace(flow_.index(block), label);
    if (is_first || known->second == label) return;
    known->second = block;
    mark_phis(block);
  };
  for (const BasicBlock* target : targets) reach(target, target);
  while (labels.size() > 1) {
    const auto [index, label] = *labels.begin();
    labels.erase(labels.begin());
    const BasicBlock* block = flow_.order()[index];
    partial_.insert(block);
    for (const BasicBlock* next : successors(block)) {
      if (flow_.index(next) > index) reach(next, label);
    }
  }
}

}  // namespace surefoot::compiler
