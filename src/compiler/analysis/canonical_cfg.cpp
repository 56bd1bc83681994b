#include "compiler/analysis/canonical_cfg.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace surefoot::compiler {

using namespace llvm;

namespace {

void unify_ends(Function& function) {
  SmallVector<Instruction*> ends;
  for (BasicBlock& block : function) {
    if (succ_empty(&block)) ends.push_back(block.getTerminator());
  }
  if (ends.empty() || (ends.size() == 1 && isa<ReturnInst>(ends[0]))) return;
  BasicBlock* end = BasicBlock::Create(function.getContext(), "end", &function);
  ReturnInst::Create(function.getContext(), end);
  for (Instruction* old : ends) ReplaceInstWithInst(old, BranchInst::Create(end));
}

}  // namespace

CanonicalCfg::CanonicalCfg(Function& function) {
  EliminateUnreachableBlocks(function);
  unify_ends(function);
  dominators_.recalculate(function);
  loops_.analyze(dominators_);
  for (Loop* loop : SmallVector<Loop*>(loops_.begin(), loops_.end())) {
    simplifyLoop(loop, &dominators_, &loops_, nullptr, nullptr, nullptr, false);
  }
  for (Loop* loop : loops_) formLCSSARecursively(*loop, dominators_, &loops_, nullptr);
  ReversePostOrderTraversal<Function*> traversal(&function);
  reducible_ = !containsIrreducibleCFG<BasicBlock*>(traversal, loops_);
  append(nullptr, std::vector<BasicBlock*>(traversal.begin(), traversal.end()));
}

void CanonicalCfg::append(const Loop* loop, ArrayRef<BasicBlock*> blocks) {
  const std::size_t end = loop != nullptr ? order_.size() + loop->getNumBlocks() : blocks.size();
  for (; order_.size() < end; blocks = blocks.drop_front()) {
    BasicBlock* block = blocks.front();
    const Loop* inner = loop_of(block);
    if (inner == loop) {
      index_[block] = order_.size();
      order_.push_back(block);
    } else if (loops_.isLoopHeader(block) && inner->getParentLoop() == loop) {
      append(inner, blocks);
    }
  }
}

void join_back_edges(Function& function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    SmallSetVector<BasicBlock*, 4> latches;
    for (BasicBlock* block : predecessors(loop->getHeader())) {
      if (loop->contains(block)) latches.insert(block);
    }
    if (latches.size() > 1)
      SplitBlockPredecessors(loop->getHeader(), latches.getArrayRef(), ".latch");
  }
}

}  // namespace surefoot::compiler
