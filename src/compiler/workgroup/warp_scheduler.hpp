#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <vector>

#include "compiler/workgroup/barrier_kind.hpp"

namespace surefoot::compiler {

/// Emits the code that chooses which warp of a group runs which region. Warps take turns. In its
/// turn a warp passes the earliest barrier that any of its waves waits at, again and again, until
/// it ends, yields or comes to a barrier of the group. Those open once no warp can go on.
class WarpScheduler {
 public:
  struct Group {
    std::array<llvm::Value*, 3> sizes;
    unsigned warp_width;
    unsigned lanes;  ///< No wave has items of two warps.
    /// The address of the number of the region that a wave, given by its index, waits to run.
    std::function<llvm::Value*(llvm::Value*)> waits_at;
    llvm::AllocaInst* next;  ///< Each region leaves the least such number of its warp here.
    /// Where each region starts, and last where the group ends.
    llvm::ArrayRef<llvm::BasicBlock*> starts;
    llvm::ArrayRef<BarrierKind> kinds;  ///< Of the barrier before each region.
  };

  /// Adds its own variables to `variables`, for `promote`.
  WarpScheduler(llvm::IRBuilder<>& builder, Group group, std::vector<llvm::AllocaInst*>& variables);

  /// Where the group starts.
  [[nodiscard]] llvm::BasicBlock* entry() const { return entry_; }

  /// Emits a region: `body(wave, local ids)` for each wave of the warp, and the way back.
  void emit_region(llvm::function_ref<void(llvm::Value*, std::array<llvm::Value*, 3>)> body);

 private:
  llvm::BasicBlock* block(const char* name);
  llvm::Value* load(llvm::AllocaInst* variable);
  llvm::Value* index(unsigned number);
  void for_each_wave_of_warp(llvm::function_ref<void(llvm::Value*)> body);
  llvm::Value* wave_of(llvm::Value* item);
  void emit_turns();
  void emit_dispatch(llvm::BasicBlock* turn_end);

  llvm::IRBuilder<>& builder_;
  Group group_;
  llvm::BasicBlock* entry_;
  llvm::BasicBlock* dispatch_;
  llvm::Value* items_ = nullptr;
  llvm::AllocaInst* first_item_;    ///< Of the warp whose turn it is.
  llvm::AllocaInst* turn_is_new_;   ///< Whether that warp has run no region in this turn.
  llvm::AllocaInst* barrier_open_;  ///< Whether all warps were blocked in the last round.
  llvm::AllocaInst* any_yielded_;
  llvm::AllocaInst* any_blocked_;
};

}  // namespace surefoot::compiler
