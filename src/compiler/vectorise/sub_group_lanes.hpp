#pragma once

#include "compiler/builtins/sub_group_ops.hpp"
#include "compiler/options.hpp"

namespace surefoot::compiler {

using builtins::sub_group_op_of;
using builtins::SubGroupOp;

/// Whether this is a sub-group operation that gives all items the same result.
[[nodiscard]] bool is_uniform_sub_group_op(const llvm::Value* value);

/// A sub-group operation that has operands, on vectors with a lane for each item. `lanes_of` gives
/// those for an operand, and `active` says which items take part. A uniform result is a scalar.
llvm::Value* apply_to_lanes(llvm::IRBuilder<>& builder, llvm::CallInst& operation,
                            llvm::function_ref<llvm::Value*(llvm::Value*)> lanes_of,
                            llvm::Value* active, const Target& target);

}  // namespace surefoot::compiler
