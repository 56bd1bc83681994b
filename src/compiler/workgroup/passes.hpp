#pragma once

#include <string>
#include <vector>

#include "compiler/abi.hpp"
#include "compiler/options.hpp"
#include "support/clock.hpp"
#include "support/error.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

// Each pass changes a module that holds one kernel. pipeline.cpp has their order.
namespace surefoot::compiler {

/// What `insert_lock_step` has done.
struct LockStep {
  bool is_needed = false;
  unsigned warp_width = 0;  ///< 0 if the whole group keeps in step.
  bool has_critical_sections = false;
};

/// How a kernel that uses sub-groups is compiled.
struct SubGroups {
  unsigned size = 0;       ///< 0 for any other kernel.
  bool are_waves = false;  ///< If not, the code is scalar.
  /// Whether the group runs as one row, because sub-groups would cross the ends of its own.
  bool join_rows = false;
};

/// As in `CostModel`, or 0 if there is no estimate.
struct ItemCost {
  double first = 0;  ///< At the width that runs first.
  double tuned = 0;  ///< At the best that a rival may have.
};

/// One attempt to compile one kernel: its inputs, and what the passes have decided so far.
struct Compilation {
  const Options& options;
  LaunchFacts facts;
  CodeInfo shape;
  std::vector<std::string> notes;  ///< For the log.
  LockStep lock_step;
  SubGroups sub_groups;
  bool wave_takes_row = false;                  ///< A row's first wave loops over all its items.
  std::array<std::uint32_t, 3> merged_group{};  ///< The size of a group, if they are merged.
  ItemCost estimated_cost;

  /// Whether the last wave of a row may have lanes without an item.
  [[nodiscard]] bool has_partial_waves() const { return facts.row_multiple % shape.lanes != 0; }
  [[nodiscard]] std::string summary() const;
};

/// Ends an attempt whose sub-groups cannot be waves. That is no fault, and the next is scalar.
[[nodiscard]] Error needs_scalar_code(std::string_view reason);
inline constexpr std::int32_t needs_scalar_code_status = 1;

/// The module's one external definition: first the kernel, then the item, the group and the entry.
[[nodiscard]] llvm::Function& kernel_function(llvm::Module& module);
[[nodiscard]] bool has_kernel_function(llvm::Module& module);

/// Turns Clang's IR for spir64 into IR for the host, and drops promises that kernels often break.
Result<void> retarget(llvm::Module& module, Compilation& compilation);

/// Makes integer division give some value, not a trap, for a zero divisor or an overflow.
Result<void> guard_division(llvm::Module& module, Compilation& compilation);

/// Gives each real one integer to convert to, even if it is out of range or a NaN.
Result<void> guard_conversions(llvm::Module& module, Compilation& compilation);

/// Sets `Compilation::sub_groups`, and the warps that scalar code needs for them.
Result<void> plan_sub_groups(llvm::Module& module, Compilation& compilation);

/// Inlines all calls, but for large functions that are called often and know nothing of groups.
Result<void> inline_calls(llvm::Module& module, Compilation& compilation);

/// Replaces the sub-group operations, but for those that `widen` will make vector instructions of.
Result<void> lower_sub_groups(llvm::Module& module, Compilation& compilation);

/// Makes the kernel a work-item function: its ids and local variables become `ImplicitArgs`.
Result<void> form_item(llvm::Module& module, Compilation& compilation);

/// Gives generic pointers the address spaces that they are known to point into.
Result<void> infer_address_spaces(llvm::Module& module, Compilation& compilation);

/// Where the order of different items' accesses may matter, adds barriers that keep the items in
/// lock step: those of each warp if the module has warps, and otherwise the whole group, but then
/// only for volatile local memory.
Result<void> insert_lock_step(llvm::Module& module, Compilation& compilation);

/// Changes the lanes so that each wave lies within one warp, and fills it if it can.
Result<void> fit_waves_to_warps(llvm::Module& module, Compilation& compilation);

/// Makes the arms of branches with such barriers run in the order of the source.
Result<void> order_barriers(llvm::Module& module, Compilation& compilation);

/// LLVM's scalar optimisations, without those that tangle control flow.
Result<void> simplify(llvm::Module& module, Compilation& compilation);

/// Makes the code of one wave that of a group: a loop over the waves for each region between
/// barriers. The result has one more parameter, the address of the waves' records.
Result<void> form_group(llvm::Module& module, Compilation& compilation);

/// Makes atomic and volatile accesses to local memory plain, since one thread runs a whole group.
Result<void> relax_local_atomics(llvm::Module& module, Compilation& compilation);

/// Wraps the group in a function of type `EntryPoint`.
Result<void> form_entry(llvm::Module& module, Compilation& compilation);

Result<void> optimise(llvm::Module& module, Compilation& compilation);

/// Where memory is weakly ordered, makes `volatile` loads of global memory acquire, and stores
/// release.
Result<void> order_volatile_accesses(llvm::Module& module, Compilation& compilation);

/// Makes loops of exchanges of the atomic operations that the target has no instruction for.
/// OpenCL 1's minimum and maximum first look whether they would change anything.
Result<void> expand_atomics(llvm::Module& module, Compilation& compilation);

}  // namespace surefoot::compiler
