#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <vector>

namespace surefoot::compiler {

/// A function's control flow in normal form. It is valid until a branch changes.
class CanonicalCfg {
 public:
  /// Changes the function so that it has one return and no dead blocks. Each loop gets a preheader,
  /// one latch and exit blocks of its own, and values leave it only through phis in those.
  explicit CanonicalCfg(llvm::Function& function);

  /// Whether every cycle is a loop, with one way in.
  [[nodiscard]] bool is_reducible() const { return reducible_; }

  /// The blocks, each after its predecessors but for back edges. A loop's blocks are together.
  [[nodiscard]] const std::vector<llvm::BasicBlock*>& order() const { return order_; }
  [[nodiscard]] unsigned index(const llvm::BasicBlock* block) const { return index_.at(block); }

  /// The innermost, or null.
  [[nodiscard]] const llvm::Loop* loop_of(const llvm::BasicBlock* block) const {
    return loops_.getLoopFor(block);
  }
  [[nodiscard]] const llvm::LoopInfo& loops() const { return loops_; }
  [[nodiscard]] const llvm::DominatorTree& dominators() const { return dominators_; }

 private:
  void append(const llvm::Loop* loop, llvm::ArrayRef<llvm::BasicBlock*> blocks);

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> index_;
  bool reducible_ = true;
};

/// Gives each loop one back edge, so that `continue` leads to the end of the same iteration.
/// Otherwise `CanonicalCfg` and LLVM's passes may make nested loops of it, in which an item that
/// continues starts its next iteration without the others.
void join_back_edges(llvm::Function& function);

}  // namespace surefoot::compiler
