#pragma once

namespace llvm {
class Module;
}  // namespace llvm

// What keeps a kernel's results from being the same however its items are put into lanes. Plain
// accesses are taken not to race.
namespace surefoot::compiler {

/// Whether an item could tell which others have run before it, or beside it.
[[nodiscard]] bool may_see_item_order(const llvm::Module& module);

/// Whether the program lets the optimiser change roundings, which it does differently at each
/// width.
[[nodiscard]] bool has_relaxed_arithmetic(const llvm::Module& module);

}  // namespace surefoot::compiler
