#pragma once

#include <llvm/IR/Function.h>

#include "hal/sure_store.hpp"

namespace surefoot::compiler::facts {

/// Some of the stores to a buffer or an image that no data can prevent. The kernel's calls must be
/// inlined, and its items are taken to end.
[[nodiscard]] std::vector<SureStore> find_sure_stores(llvm::Argument& parameter);

}  // namespace surefoot::compiler::facts
