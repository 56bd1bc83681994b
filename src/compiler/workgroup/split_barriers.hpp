#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/Instructions.h>

#include <vector>

#include "compiler/workgroup/barrier_kind.hpp"

namespace surefoot::compiler {

/// How a value gets from before a barrier to after it.
enum class Storage {
  rematerialised,  ///< It is a cheap function of the parameters.
  shared,          ///< It is the same for the whole group, which keeps one copy.
  per_wave,        ///< It has a slot in each wave's record.
};

struct LiveValue {
  llvm::Instruction* value = nullptr;
  Storage storage = Storage::per_wave;
  llvm::BitVector live_at;  ///< By the number of the barrier.
};

/// A function whose barriers have been replaced by the edges into blocks of their own.
struct BarrierSplit {
  /// Where items go on after each barrier, in the order of `CanonicalCfg`. The first is the
  /// function's start, after the entry block, which is left with the private variables alone.
  std::vector<llvm::BasicBlock*> region_entries;
  std::vector<BarrierKind> kinds;  ///< Of the barrier before each of those.
  /// Whether all items are sure to meet the same barriers.
  bool is_convergent = true;
  std::vector<LiveValue> live_values;
};

/// Splits a work-item function at its barriers, and finds the values that are alive across them.
/// Warps that take turns never count as convergent.
[[nodiscard]] BarrierSplit split_at_barriers(llvm::Function& function, bool warps_take_turns);

}  // namespace surefoot::compiler
