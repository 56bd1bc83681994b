#pragma once

#include <vector>

#include "compiler/facts/effects.hpp"
#include "hal/analysis.hpp"

namespace surefoot::compiler::judge {

/// For each object, all that may decide what the kernel writes to it: the values, the addresses
/// and the branches that lead there. It errs only towards "may". Where items race, it takes a read
/// to see only the writes that can precede it in one item; the trials find the races.
[[nodiscard]] std::vector<Taint> trace_influences(llvm::Function& kernel, const Objects& objects);

}  // namespace surefoot::compiler::judge
