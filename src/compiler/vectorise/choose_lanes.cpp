#include <llvm/IR/Module.h>

#include "compiler/analysis/spin_waits.hpp"
#include "compiler/analysis/strides.hpp"
#include "compiler/vectorise/access.hpp"
#include "compiler/vectorise/cost_model.hpp"
#include "compiler/vectorise/passes.hpp"
#include "compiler/vectorise/pixels.hpp"
#include "compiler/workgroup/work_item.hpp"

namespace surefoot::compiler {

using namespace llvm;

namespace {

constexpr std::uint64_t most_private_bytes = std::uint64_t{64} << 10;
constexpr unsigned most_instructions = 40'000;
constexpr unsigned short_kernel = 300;

const char* obstacle(Function& function, const CanonicalCfg& cfg) {
  if (!cfg.is_reducible()) return "a goto enters a loop";
  if (function.getInstructionCount() > most_instructions) return "it is very long";
  std::uint64_t private_bytes = 0;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
      private_bytes += size_of(*variable);
  }
  if (private_bytes > most_private_bytes) return "its private arrays are very large";
  const auto is_endless = [](const Loop* loop) { return loop->hasNoExitBlocks(); };
  return any_of(cfg.loops().getLoopsInPreorder(), is_endless) ? "a loop never ends" : nullptr;
}

bool walks_columns(Function& function, const Strides& strides) {
  return any_of(instructions(function), [&](Instruction& access) {
    if (const auto pixel = images::PixelAccess::of(access))
      return !pattern_of(*pixel, strides).in_one_row;
    return isa<LoadInst, StoreInst>(access) && getLoadStoreAddressSpace(&access) != 0 &&
           pattern_of(access, strides) == AccessPattern::scattered;
  });
}

Result<void> stay_scalar(Compilation& compilation, std::string_view reason) {
  compilation.shape.lanes = 1;
  compilation.notes.insert(compilation.notes.begin(), fmt::format("because {}", reason));
  return {};
}

}  // namespace

Result<void> choose_lanes(Module& module, Compilation& compilation) {
  if (compilation.options.lanes == 1) return stay_scalar(compilation, "one lane was asked for");
  Function& function = kernel_function(module);
  const CanonicalCfg cfg(function);
  if (const char* reason = obstacle(function, cfg)) return stay_scalar(compilation, reason);
  const unsigned row = compilation.facts.local_size[0];
  if (row == 1) return stay_scalar(compilation, "its rows have one item");

  const Uniformity uniformity(cfg, UniformityScope::wave);
  // Items that keep in step with their warp wait for each other in scalar code too.
  if (compilation.lock_step.warp_width == 0 &&
      may_spin_wait(cfg, uniformity, compilation.facts.distinct_buffers))
    return stay_scalar(compilation, "a loop may wait for another item");
  const Strides strides(cfg, uniformity, compilation.options.target.vector_bytes / 4,
                        compilation.facts.small);
  compilation.shape.walks_columns = walks_columns(function, strides) ? 1 : 0;
  if (compilation.options.lanes != 0) {
    compilation.shape.lanes = std::bit_floor(std::min(compilation.options.lanes, max_lanes));
    return {};
  }

  const CostModel costs(cfg, uniformity, strides, compilation.options.target);
  unsigned lanes = costs.best_lanes();
  if (row != 0) lanes = std::min(lanes, std::bit_ceil(row));
  // If a group is one wave, its values stay in registers across barriers.
  if (row == 2 * lanes && row <= 32 && has_barriers(function) &&
      function.getInstructionCount() < short_kernel)
    lanes = row;
  // Full waves of one register beat partial waves of several.
  while (compilation.facts.row_multiple % lanes != 0 &&
         compilation.facts.row_multiple % costs.register_lanes() == 0)
    lanes /= 2;
  const double filled =
      row != 0 ? static_cast<double>(row) / static_cast<double>(round_up(row, lanes)) : 1;
  const double gain = costs.gain(lanes) * filled;
  if (gain < 1)
    return stay_scalar(compilation, "moving data into lanes would cost more than it saves");
  compilation.shape.lanes = lanes;
  compilation.notes.push_back(fmt::format("an estimated gain of {:.1f}", gain));
  return {};
}

}  // namespace surefoot::compiler
