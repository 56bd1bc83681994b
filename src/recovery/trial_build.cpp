#include "recovery/trial_build.hpp"

#include <CL/cl.h>

namespace surefoot {

bool TrialBuild::is_called_for(const BuildReport& report) {
  return report.status != CL_SUCCESS && report.status != CL_INVALID_BUILD_OPTIONS &&
         report.status != CL_INVALID_COMPILER_OPTIONS && report.status != CL_INVALID_LINKER_OPTIONS;
}

TrialBuild::TrialBuild(const Chain& chain, Programs& programs, std::size_t refusing,
                       std::shared_ptr<ProgramRecord> program, Seconds patience)
    : chain_(chain), programs_(programs), program_(std::move(program)), patience_(patience) {
  // No third driver takes a program that the engine cannot build. The engine, which is last in the
  // chain, goes first here: it starts soonest.
  if (!share_a_driver(chain[refusing].device, chain.front().device)) untried_.push_back(0);
  if (refusing + 1 != chain.size()) untried_.push_back(chain.size() - 1);
}

void TrialBuild::try_next_device() {
  backend_.reset();
  spent_ = {};
  for (; !backend_ && !untried_.empty(); untried_.pop_back()) {
    auto backend = chain_[untried_.back()].open();
    if (!backend) continue;
    backend_ = *std::move(backend);
    backend_->submit(programs_.build_for(untried_.back(), *program_), {});
  }
}

std::optional<std::shared_ptr<const BuildReport>> TrialBuild::run(Deadline deadline,
                                                                  Seconds elapsed) {
  if (!has_begun_) {
    if (!programs_.await_facts(deadline)) return std::nullopt;
    has_begun_ = true;
    // The program can handle a failed build, but not a context that is lost at the launch.
    std::erase_if(untried_,
                  [&](std::size_t other) { return programs_.why_not_on(other).has_value(); });
    try_next_device();
  }
  if (!backend_) return std::shared_ptr<const BuildReport>();
  // A patience that is short, to catch hangs early, must not turn a good program away.
  constexpr Seconds least_patience{30};
  const auto completion = backend_->wait(deadline);
  const bool is_running = completion && !*completion;
  spent_ += elapsed;
  if (is_running && spent_ < std::max(patience_, least_patience)) return std::nullopt;
  if (completion && *completion && (*completion)->build->status == CL_SUCCESS) {
    return (*completion)->build;
  }
  try_next_device();
  return std::nullopt;
}

}  // namespace surefoot
