#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace surefoot::compiler {

/// How a value gets from before a barrier to after it.
enum class Carried {
  recomputed,  ///< It is a cheap function of the parameters.
  shared,      ///< It is the same for the whole group, which keeps one copy.
  per_wave,    ///< It has a slot in each wave's record.
};

struct Crossing {
  llvm::Instruction* value = nullptr;
  Carried how = Carried::per_wave;
  llvm::BitVector live_at;  ///< By the number of the barrier.
};

/// A function whose barriers have been replaced by the edges into blocks of their own.
struct Cuts {
  /// Where items go on after each barrier, in the order of `Flow`. The first is the function's
  /// start, after the entry block, which is left with the private variables alone.
  std::vector<llvm::BasicBlock*> resumes;
  /// Whether all items are sure to meet the same barriers.
  bool in_step = true;
  std::vector<Crossing> crossings;
};

/// Cuts an `Item` at its barriers, and finds the values that are alive across them.
[[nodiscard]] Cuts cut_at_barriers(llvm::Function& function);

}  // namespace surefoot::compiler
