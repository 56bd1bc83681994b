#pragma once

#include "compiler/vectorise/wave.hpp"

// Indices that are clamped, interpolated or permuted, and those of a short table, often lie close
// together. Two plain loads and a permutation then do the work of a gather, in a third of its time.
namespace surefoot::compiler {

/// Gathers one number of 4 or 8 bytes for each active lane, on a target that has gathers.
[[nodiscard]] llvm::Value* gather_numbers(Wave& wave, llvm::LoadInst& load,
                                          const Addresses& addresses);

/// Reads `table[byte]` from registers, where the target's are wide enough. Nothing for any other
/// load.
[[nodiscard]] std::optional<Parts> look_up_bytes(Wave& wave, llvm::LoadInst& load,
                                                 llvm::function_ref<Parts()> otherwise);

}  // namespace surefoot::compiler
