#pragma once

#include <optional>

#include "compiler/builtins/operators.hpp"

// The few operations of which all sub-group functions are made. They are calls of functions that
// nobody defines: the passes that form work-groups give them their meaning.
namespace surefoot::builtins {

/// T is a scalar. An index counts modulo the size, and an item that is not active has some value.
enum class SubGroupOp {
  size,       ///< i32 (): of a whole sub-group, which is a power of two.
  id,         ///< i32 (): of this sub-group.
  lane,       ///< i32 (): this item's id in it.
  ballot,     ///< i64 (i1): a bit for each active item in which the condition holds.
  broadcast,  ///< T (T, i32): the value at an index on which the active items agree.
  shuffle,    ///< i32 (i32, i32): the value at this item's own index.
  // These take the active items' values, and an `Operator` last.
  reduce,          ///< T (T, op)
  reduce_cluster,  ///< T (T, i32, op): within each run of so many items, a power of two.
  inclusive_scan,  ///< T (T, op)
  exclusive_scan,  ///< T (T, op)
};

inline constexpr std::string_view sub_group_prefix = "sf.sub_group.";

llvm::Value* create_sub_group_op(llvm::IRBuilder<>& builder, SubGroupOp op,
                                 llvm::ArrayRef<llvm::Value*> operands = {});

/// Nothing if the value is no such call.
[[nodiscard]] std::optional<SubGroupOp> sub_group_op_of(const llvm::Value* value);

/// Of an operation that has one.
[[nodiscard]] Operator operator_in(const llvm::CallInst& operation);

}  // namespace surefoot::builtins
