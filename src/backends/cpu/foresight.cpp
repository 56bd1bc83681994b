#include "backends/cpu/foresight.hpp"

#include <algorithm>

namespace surefoot::engine {
namespace {

/// The buffers may have no addresses yet.
bool seem_distinct(std::span<const Argument> arguments) {
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const auto one = memory_of(arguments[index]);
    const auto overlaps = [&](const Argument& earlier) {
      const auto other = memory_of(earlier);
      return other && other->buffer == one->buffer && other->offset < one->offset + one->size &&
             one->offset < other->offset + other->size;
    };
    if (one && std::ranges::any_of(arguments.first(index), overlaps)) return false;
  }
  return true;
}

}  // namespace

void Foresight::compile_ahead(const std::shared_ptr<compiler::CompiledProgram>& program,
                              const Launch& launch, unsigned threads, BackgroundJobs& jobs) {
  auto& [state, known] = kernels_[launch.kernel];
  if (state.kernel == nullptr) {
    state.program = program;
    state.kernel = program->find(launch.kernel);
  }
  if (state.kernel == nullptr || std::ranges::count(launch.grid.global, 0) != 0) return;
  // Only the compiler can tell whether such a kernel needs its groups.
  if (state.kernel->warp_width != 0 && !state.kernel->sees_groups) return;
  const LaunchPlan plan = plan_launch(state, launch, seem_distinct(launch.arguments), threads);
  if (std::ranges::find(known, plan.facts) != known.end()) return;
  known.push_back(plan.facts);
  jobs.post([program, kernel = state.kernel, facts = plan.facts](const std::stop_token& stop) {
    std::ignore = program->code(*kernel, facts, {.stop = stop});  // The launch reports any error.
  });
}

}  // namespace surefoot::engine
