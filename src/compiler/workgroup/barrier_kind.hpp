#pragma once

#include <llvm/IR/IRBuilder.h>

// The barriers that the `lock-step` pass adds. Other passes treat them as any barrier.
namespace surefoot::compiler {

enum class BarrierKind {
  group,   ///< The source's own.
  warp,    ///< The items of a warp wait for those that are behind.
  yield,   ///< The same, and other warps run next.
  anchor,  ///< Nobody waits. The optimiser can neither move an access past it nor copy it.
};

/// `position` orders the barriers as the source does.
void create_barrier(llvm::IRBuilder<>& builder, BarrierKind kind, unsigned position);

[[nodiscard]] BarrierKind kind_of(const llvm::Instruction& barrier);

/// Turns branches round so that, where `CanonicalCfg` is free to choose the order of barriers, it
/// keeps that of the source. Needs a function without switches.
void restore_barrier_order(llvm::Function& function);

}  // namespace surefoot::compiler
