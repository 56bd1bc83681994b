#pragma once

#include <set>
#include <vector>

#include "compiler/analysis/uniformity.hpp"

namespace surefoot::compiler {

/// The control flow of a wave: partial linearisation, after Moll and Hack. At a divergent branch
/// the wave goes to the earliest block that any lane needs, and defers the others. At a uniform
/// branch it branches as one item would.
class LinearisationPlan {
 public:
  /// A block, or the point after the last block of a divergent loop, where the wave goes round
  /// again if any lane does.
  struct Place {
    llvm::BasicBlock* block = nullptr;
    bool is_loop_end = false;
  };

  struct BlockPlan {
    /// A block that has the same active lanes, and keeps the mask. It may be this one.
    llvm::BasicBlock* mask_owner = nullptr;
    /// Whether the block may run with no active lane, which is then harmless.
    bool may_be_idle = false;
    /// Where to go instead if no lane is active. Null if there is no such test.
    Place skip_to;
    /// Where to go afterwards: for each successor of a uniform branch, or else one place.
    llvm::SmallVector<Place, 2> next;
    /// For the latch of a divergent loop: where to go when no lane is left in it.
    Place after_loop;
  };

  LinearisationPlan(const CanonicalCfg& cfg, const Uniformity& uniformity);

  [[nodiscard]] const BlockPlan& at(const llvm::BasicBlock* block) const {
    return blocks_[cfg_.index(block)];
  }

 private:
  /// Places in order: twice a block's index, and one more for a loop's end.
  using Places = std::set<unsigned>;

  void plan(llvm::BasicBlock* block);
  [[nodiscard]] llvm::BasicBlock* find_mask_owner(llvm::BasicBlock* block,
                                                  const Places& pending) const;
  [[nodiscard]] bool always_leads_to(const llvm::BasicBlock* from,
                                     const llvm::BasicBlock* to) const;
  [[nodiscard]] unsigned end_of(const llvm::Loop* loop) const;
  Place go_to_earliest(Places pending, llvm::ArrayRef<unsigned> targets, bool with_lanes);

  const CanonicalCfg& cfg_;
  const Uniformity& uniformity_;
  std::vector<BlockPlan> blocks_;
  std::vector<Places> pending_;     ///< The places that may be deferred when the wave reaches each.
  std::vector<bool> may_be_empty_;  ///< Whether it may reach a place that no lane needs.
};

}  // namespace surefoot::compiler
