#pragma once

namespace llvm {
class Module;
}  // namespace llvm

// What keeps a kernel's results from being the same however its items are put into lanes. Plain
// accesses are taken not to race.
namespace surefoot::compiler {

struct Compilation;

/// Whether no item could tell which others have run before it, or beside it.
[[nodiscard]] bool may_reorder_items(const llvm::Module& module, const Compilation& compilation);

/// Whether the program lets the optimiser change roundings, which it does differently at each
/// width.
[[nodiscard]] bool has_relaxed_arithmetic(const llvm::Module& module);

}  // namespace surefoot::compiler
