#pragma once

#include "compiler/builtins/operators.hpp"
#include "compiler/options.hpp"

// Permutations, reductions and scans over the lanes of one vector, whose length is a power of two.
// The grouping depends on that length alone, so floats round alike on every target.
namespace surefoot::compiler {

using builtins::Operator;

/// For each of `indices`, the value in that lane. They count modulo the number of values.
llvm::Value* pick_lanes(llvm::IRBuilder<>& builder, llvm::Value* values, llvm::Value* indices,
                        const Target& target);

llvm::Value* reduce_lanes(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);

/// In each lane, the result for that lane and all before it.
llvm::Value* inclusive_scan(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);
/// The same without the lane itself.
llvm::Value* exclusive_scan(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);

}  // namespace surefoot::compiler
