#pragma once

#include "compiler/builtins/operators.hpp"

// Reductions and scans over the lanes of one vector, whose length is a power of two. The grouping
// depends on that length alone, so floats round alike on every target.
namespace surefoot::compiler {

using builtins::Operator;

llvm::Value* reduce_lanes(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);

/// In each lane, the result for that lane and all before it.
llvm::Value* inclusive_scan(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);
/// The same without the lane itself.
llvm::Value* exclusive_scan(llvm::IRBuilder<>& builder, Operator op, llvm::Value* terms);

}  // namespace surefoot::compiler
