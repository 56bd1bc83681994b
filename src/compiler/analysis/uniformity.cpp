#include "compiler/analysis/uniformity.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/builtins/sub_group_ops.hpp"
#include "compiler/vectorise/wave_ops.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

bool is_source(const Instruction& instruction, UniformityScope scope) {
  if (isa<AllocaInst>(instruction))
    return scope == UniformityScope::group || !instruction.hasMetadata(wave_wide_metadata);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) || is_wave_op(&instruction, WaveOp::lane))
    return true;
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    return !call->onlyReadsMemory() && !is_barrier(*call) && !is_vote(call) &&
           !isa<MemSetInst, MemCpyInst>(call);
  }
  return scope == UniformityScope::group && isa<LoadInst>(instruction) &&
         !cast<LoadInst>(instruction).isSimple();
}

}  // namespace

Uniformity::Uniformity(const CanonicalCfg& cfg, UniformityScope scope) : cfg_(cfg) {
  Function& function = *cfg.order().front()->getParent();
  for (unsigned axis = 0; axis < (scope == UniformityScope::group ? 3 : 1); ++axis) {
    mark(ImplicitArgs(function).field(Field::local_id, axis));
  }
  for (const Instruction& instruction : instructions(function)) {
    if (is_source(instruction, scope)) mark(&instruction);
  }
  while (!pending_.empty()) {
    const Value* value = pending_.back();
    pending_.pop_back();
    for (const User* user : value->users()) {
      if (!is_vote(user)) mark(user);
    }
    if (const auto* branch = dyn_cast<Instruction>(value); branch && branch->isTerminator()) {
      const BasicBlock* block = branch->getParent();
      propagate_divergence(block, SmallVector<const BasicBlock*>(successors(block)),
                           cfg.loop_of(block));
    }
  }
}

void Uniformity::mark(const Value* value) {
  if (varying_.insert(value).second) pending_.push_back(value);
}

void Uniformity::mark_join(const BasicBlock* block) {
  if (!joins_.insert(block).second) return;
  for (const PHINode& phi : block->phis()) mark(&phi);
}

void Uniformity::mark_partial(const BasicBlock* block, const BasicBlock* cause) {
  partial_[block] = std::max(partial_.lookup(block), cfg_.index(cause));
}

void Uniformity::mark_divergent(const Loop* loop) {
  if (!divergent_.insert(loop).second) return;
  for (const BasicBlock* block : loop->blocks()) mark_partial(block, loop->getHeader());
  SmallVector<BasicBlock*> exits;
  loop->getUniqueExitBlocks(exits);
  for (const BasicBlock* exit : exits) mark_join(exit);
  propagate_divergence(loop->getHeader(),
                       SmallVector<const BasicBlock*>(exits.begin(), exits.end()),
                       loop->getParentLoop());
}

/// Follows items that go to different `targets` until they are all at one block again. Each block
/// on the way is labelled with the target or the join that its items came through last.
void Uniformity::propagate_divergence(const BasicBlock* cause, ArrayRef<const BasicBlock*> targets,
                                      const Loop* loop) {
  std::map<unsigned, const BasicBlock*> labels;
  const auto reach = [&](const BasicBlock* block, const BasicBlock* label) {
    if (loop != nullptr && !loop->contains(block)) return mark_divergent(loop);
    if (loop != nullptr && block == loop->getHeader()) return;
    const auto [known, is_first] = labels.emplace(cfg_.index(block), label);
    if (is_first || known->second == label) return;
    known->second = block;
    mark_join(block);
  };
  for (const BasicBlock* target : targets) reach(target, target);
  while (labels.size() > 1) {
    const auto [index, label] = *labels.begin();
    labels.erase(labels.begin());
    const BasicBlock* block = cfg_.order()[index];
    mark_partial(block, cause);
    for (const BasicBlock* next : successors(block)) {
      if (cfg_.index(next) > index) reach(next, label);
    }
  }
}

bool lanes_may_run_apart(const Loop& loop, const Uniformity& uniformity) {
  if (!uniformity.diverges(&loop)) {
    const BasicBlock* exit = loop.getUniqueExitBlock();
    const auto varies = [&](const PHINode& phi) { return uniformity.varies(&phi); };
    if (exit == nullptr || !all_of(exit->phis(), varies)) return false;
  }
  return all_of(loop.blocks(), [&](const BasicBlock* block) {
    return all_of(*block, [&](const Instruction& instruction) {
      return !is_barrier(instruction) && !builtins::sub_group_op_of(&instruction) &&
             (!instruction.mayWriteToMemory() || is_vote(&instruction) ||
              uniformity.varies(&instruction));
    });
  });
}

}  // namespace surefoot::compiler
