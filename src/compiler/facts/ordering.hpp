#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include "compiler/facts/points_to.hpp"

namespace surefoot::compiler::facts {

/// What to make of a plain access to memory that the kernel also updates atomically.
enum class PlainAccesses : bool {
  left_to_race_detector,
  may_race,
};

/// An access to one object.
struct ObjectAccess {
  unsigned object = 0;
  bool reads = false;
  bool writes = false;
  /// Whether it may read what this launch wrote, in this work-item or in another.
  bool sees_writes = false;
  /// Whether what it reads, or what the object holds afterwards, depends on the order of atomics.
  bool is_unordered = false;
};

using ObjectAccesses = llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<ObjectAccess, 2>>;

/// For each instruction that can be reached and touches memory. Unless the kernel has the means to
/// synchronise without barriers, a read sees only writes that can precede it in one work-item.
[[nodiscard]] ObjectAccesses order_accesses(llvm::Function& kernel, const PointsTo& points_to,
                                            PlainAccesses plain);

/// Whether another work-item can pass data through this: an atomic operation or a volatile load of
/// shared memory whose result is used.
[[nodiscard]] bool may_synchronise(const llvm::Instruction& instruction);

}  // namespace surefoot::compiler::facts
