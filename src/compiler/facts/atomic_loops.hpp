#pragma once

#include <llvm/IR/Function.h>

namespace surefoot::compiler::facts {

/// OpenCL C 1.2 has no atomic sum, minimum or maximum of floats, so programs make them from loops
/// of `atomic_cmpxchg` or `atomic_xchg`. This replaces each such loop whose results are unused with
/// one `atomicrmw`, and returns whether it found any. It expects SSA form and leaves dead code.
bool raise_atomic_loops(llvm::Function& kernel);

}  // namespace surefoot::compiler::facts
