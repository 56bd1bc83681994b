#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/analysis/flow.hpp"

namespace surefoot::compiler {

/// The items that are compared.
enum class Among {
  wave,   ///< They differ in their local id along x, and run each instruction at the same time.
  group,  ///< They differ in all their local ids, and run one after another.
};

/// Which values of an `Item` are the same for all items that reach them together. A value varies if
/// it depends on the local id, on private memory or on an atomic, or on which way a varying branch
/// went. Needs reducible control flow.
class Uniformity {
 public:
  Uniformity(const Flow& flow, Among among);

  [[nodiscard]] bool varies(const llvm::Value* value) const { return varying_.contains(value); }

  /// Whether items may leave the loop in different iterations, or by different exits.
  [[nodiscard]] bool diverges(const llvm::Loop* loop) const { return divergent_.contains(loop); }

  /// Whether some items may run the block while others are elsewhere.
  [[nodiscard]] bool is_partial(const llvm::BasicBlock* block) const {
    return partial_.contains(block);
  }

 private:
  void mark(const llvm::Value* value);
  void mark_phis(const llvm::BasicBlock* block);
  void mark_divergent(const llvm::Loop* loop);
  void part_ways(llvm::ArrayRef<const llvm::BasicBlock*> targets, const llvm::Loop* loop);

  const Flow& flow_;
  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseSet<const llvm::Loop*> divergent_;
  llvm::DenseSet<const llvm::BasicBlock*> partial_;
  std::vector<const llvm::Value*> pending_;
};

}  // namespace surefoot::compiler
