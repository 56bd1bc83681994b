#pragma once

#include "compiler/analysis/uniformity.hpp"
#include "compiler/workgroup/passes.hpp"

// Lets a lane take its next item as soon as it is done with the last, as persistent threads do.
namespace surefoot::compiler {

/// Whether a loop's end depends on a generator of random numbers or a hash. Neighbouring items then
/// stay in it for unrelated times.
[[nodiscard]] bool ends_at_random(const llvm::Loop& loop, const Uniformity& uniformity);

/// Whether a row has several items for each lane, and no item can tell when the others run.
[[nodiscard]] bool may_loop_over_row(llvm::Module& module, const Compilation& compilation,
                                     const Uniformity& uniformity);

/// Wraps the item in a loop that takes it on by a wave's width, to the end of its row.
void loop_over_row(llvm::Function& item, Compilation& compilation);

}  // namespace surefoot::compiler
