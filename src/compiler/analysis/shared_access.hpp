#pragma once

#include <llvm/ADT/MapVector.h>

#include <array>
#include <optional>
#include <vector>

#include "compiler/abi.hpp"
#include "compiler/analysis/canonical_cfg.hpp"

// Dependence analysis between the work-items of one warp. It works on a kernel whose calls are
// inlined, while its ids are still calls and its local variables still global variables.
namespace surefoot::compiler {

/// A byte offset, as a sum over what differs between a warp's items and what does not.
struct AffineOffset {
  /// A value, or a work-item function with its axis, that stays the same for a whole group.
  using Symbol = std::pair<const llvm::Value*, unsigned>;

  std::int64_t constant = 0;
  std::array<std::int64_t, 3> per_id{};  ///< The factors of the local ids.
  llvm::SmallMapVector<Symbol, std::int64_t, 4> symbols;
  std::uint64_t period = 0;      ///< Any multiple of this may be added.
  std::uint64_t row_period = 0;  ///< And any multiple of this times the local size along x.
};

/// A read or a write of local or global memory.
struct SharedAccess {
  llvm::Instruction* instruction = nullptr;
  const llvm::Value* pointer = nullptr;
  bool writes = false;
  /// The arguments and variables that it may be in. A null stands for any.
  llvm::SmallVector<const llvm::Value*, 2> objects;
  AffineOffset offset;
  std::optional<std::int64_t> size;  ///< Nothing if it may touch any part of its objects.
};

/// Whether the memory may be local or global, so that other items can see it.
[[nodiscard]] bool may_be_shared(const llvm::Value* pointer);
[[nodiscard]] bool may_point_to_local(const llvm::Value* pointer);
[[nodiscard]] bool writes_shared_memory(const llvm::Instruction& instruction);

/// In the order of the blocks. Needs reducible control flow.
[[nodiscard]] std::vector<SharedAccess> find_shared_accesses(const CanonicalCfg& cfg,
                                                             const LaunchFacts& facts);

/// Whether the result may depend on the order of `first` in one item and `second` in another of
/// the same run of `width` items.
[[nodiscard]] bool may_conflict(const SharedAccess& first, const SharedAccess& second,
                                const LaunchFacts& facts, unsigned width);

}  // namespace surefoot::compiler
