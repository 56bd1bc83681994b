#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

#include "hal/sure_store.hpp"

// A kernel's integers as formulas. Each answer is nothing if the value depends on memory or on the
// path taken, needs an operation that formulas lack, or is very long.
namespace surefoot::compiler::facts {

/// Of one component, if it is a vector.
[[nodiscard]] std::optional<Formula> formula_of(llvm::Value* integer, unsigned component = 0);

/// The bytes from `base` to `pointer`.
[[nodiscard]] std::optional<Formula> offset_from(const llvm::Argument& base, llvm::Value* pointer);

/// Adds guards that make `condition` come out as `outcome` if none of them is negative.
[[nodiscard]] bool add_guards(llvm::Value* condition, bool outcome, std::vector<Formula>& guards);

}  // namespace surefoot::compiler::facts
