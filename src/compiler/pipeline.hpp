#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/compiler_process.hpp"
#include "compiler/object.hpp"
#include "compiler/options.hpp"
#include "support/error.hpp"

namespace surefoot::compiler {

/// What inlining may add to one kernel.
inline constexpr std::uint64_t most_inlined_instructions = 2'000'000;

/// Compiles the bitcode of one kernel. If vectorising fails, crashes or passes a limit, the result
/// is scalar.
Result<ObjectCode> compile_kernel(const std::string& name, const std::string& bitcode,
                                  const LaunchFacts& facts, const Options& options,
                                  const Urgency& urgency);

/// Whether the kernel's result may depend on which items run in lock step.
[[nodiscard]] bool needs_lock_step(const std::string& bitcode, const LaunchFacts& facts,
                                   const Options& options);

/// Fails as `compile_kernel` would if the kernel is too long once its calls are inlined.
Result<void> try_inlining(const std::string& bitcode, const Options& options);

/// In the order in which they run.
[[nodiscard]] std::vector<std::string_view> pass_names();

/// The name in `pass_names` that `name` stands for. Any other text is returned as it is.
[[nodiscard]] std::string_view resolve_pass_alias(std::string_view name);

/// Runs one pass on the text of a module, such as the dump of the pass before it.
Result<std::string> run_pass(std::string_view pass, const std::string& module,
                             const LaunchFacts& facts, const Options& options);

}  // namespace surefoot::compiler
