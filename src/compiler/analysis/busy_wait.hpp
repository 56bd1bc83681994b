#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/analysis/canonical_cfg.hpp"

// Loops in which an item waits for another, in a kernel that has not been optimised yet.
namespace surefoot::compiler {

/// Whether the loop might go round until another warp writes something.
[[nodiscard]] bool may_busy_wait(const llvm::Loop& loop, const CanonicalCfg& cfg);

/// Finds the code that runs from a loop which takes a lock, by attempts or with a ticket, to the
/// write that frees it, on every path. Maps each instruction of it to the branch into that loop.
[[nodiscard]] llvm::DenseMap<const llvm::Instruction*, llvm::Instruction*> find_critical_sections(
    const CanonicalCfg& cfg);

}  // namespace surefoot::compiler
