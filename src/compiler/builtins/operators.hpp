#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>
#include <string_view>

// The associative operators of reductions, scans and atomic updates.
namespace surefoot::builtins {

enum class Operator {
  add,
  multiply,
  signed_min,  ///< Also that of floats, which ignores a NaN.
  signed_max,
  unsigned_min,
  unsigned_max,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
};

/// By the last word of a built-in's name. Nothing if there is none such for a value of that type.
[[nodiscard]] std::optional<Operator> operator_named(std::string_view name, const llvm::Type* type,
                                                     bool is_unsigned);

/// The update that applies the operator. There is none that multiplies.
[[nodiscard]] llvm::AtomicRMWInst::BinOp atomic_update_of(Operator op, const llvm::Type* type);
/// The operator that joins the operands of several such updates into that of one.
[[nodiscard]] std::optional<Operator> operator_of(llvm::AtomicRMWInst::BinOp update);

/// These two take numbers and vectors alike.
[[nodiscard]] llvm::Constant* identity_of(Operator op, llvm::Type* type);
llvm::Value* combine(llvm::IRBuilder<>& builder, Operator op, llvm::Value* left,
                     llvm::Value* right);

/// Metadata on an atomic update of a float. Its operands may be combined in any grouping first.
inline constexpr const char* regroupable_metadata = "sf.regroupable";

}  // namespace surefoot::builtins
