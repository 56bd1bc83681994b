#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/analysis/canonical_cfg.hpp"

namespace surefoot::compiler {

/// The items that are compared.
enum class UniformityScope {
  wave,   ///< They differ in their local id along x, and run each instruction at the same time.
  group,  ///< They differ in all their local ids, and run one after another.
};

/// Which values of a work-item function are the same for all items that reach them together. A
/// value varies if it depends on the local id, on private memory or on an atomic, or on which way a
/// varying branch went. Needs reducible control flow.
class Uniformity {
 public:
  Uniformity(const CanonicalCfg& cfg, UniformityScope scope);

  [[nodiscard]] bool varies(const llvm::Value* value) const { return varying_.contains(value); }

  /// Whether items may leave the loop in different iterations, or by different exits.
  [[nodiscard]] bool diverges(const llvm::Loop* loop) const { return divergent_.contains(loop); }

  /// Whether some items may run the block while others are elsewhere.
  [[nodiscard]] bool is_partial(const llvm::BasicBlock* block) const {
    return partial_.contains(block);
  }

  /// The same, but only counting items that came through `since`, which dominates the block.
  [[nodiscard]] bool diverged_since(const llvm::BasicBlock* since,
                                    const llvm::BasicBlock* block) const {
    return is_partial(block) && partial_.at(block) >= cfg_.index(since);
  }

  /// Whether items that reach the block together may come by different edges or iterations.
  [[nodiscard]] bool is_join(const llvm::BasicBlock* block) const { return joins_.contains(block); }

 private:
  void mark(const llvm::Value* value);
  void mark_join(const llvm::BasicBlock* block);
  void mark_partial(const llvm::BasicBlock* block, const llvm::BasicBlock* cause);
  void mark_divergent(const llvm::Loop* loop);
  void propagate_divergence(const llvm::BasicBlock* cause,
                            llvm::ArrayRef<const llvm::BasicBlock*> targets,
                            const llvm::Loop* loop);

  const CanonicalCfg& cfg_;
  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseSet<const llvm::Loop*> divergent_;
  /// With the index of the latest block at which items may have parted.
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> partial_;
  llvm::DenseSet<const llvm::BasicBlock*> joins_;
  std::vector<const llvm::Value*> pending_;
};

/// Whether the lanes of a wave may run the loop at different times. That must not make anything
/// after it vary, nor repeat what the wave does only once.
[[nodiscard]] bool lanes_may_run_apart(const llvm::Loop& loop, const Uniformity& uniformity);

}  // namespace surefoot::compiler
