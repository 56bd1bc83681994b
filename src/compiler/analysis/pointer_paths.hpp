#pragma once

#include <llvm/IR/Instructions.h>

namespace surefoot::compiler {

/// Whether `address` comes from the start of a buffer or variable, is accessed before it serves for
/// anything else, and no offset between that start and that access leads back by more than a few
/// MiB. Then none of those offsets can be much larger than the buffer.
[[nodiscard]] bool only_moves_forward(const llvm::GetElementPtrInst& address);

}  // namespace surefoot::compiler
