// LLVM 19's code generator expands atomics once, and leaves the exchange that it makes for a
// float's update to a pseudo-instruction. Without Arm's LSE that one loses the status of its
// exclusive store, and so the update if another core came between. Expanding twice leaves no such
// exchange.

#include <llvm/IR/Module.h>

#include "compiler/codegen/target.hpp"
#include "compiler/workgroup/passes.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

Result<void> expand_atomics(Module& module, Compilation& compilation) {
  const bool has_updates = any_of(
      module, [](Function& function) { return !all_of_kind<AtomicRMWInst>(function).empty(); });
  if (!has_updates) return {};
  return run_llvm_passes(module, compilation.options.target, "function(atomic-expand)");
}

}  // namespace surefoot::compiler
