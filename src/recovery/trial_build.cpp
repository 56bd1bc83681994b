#include "recovery/trial_build.hpp"

#include <CL/cl.h>

#include <set>

namespace surefoot {

bool TrialBuild::is_called_for(const BuildReport& report) {
  return report.status != CL_SUCCESS && report.status != CL_INVALID_BUILD_OPTIONS &&
         report.status != CL_INVALID_COMPILER_OPTIONS && report.status != CL_INVALID_LINKER_OPTIONS;
}

TrialBuild::TrialBuild(const Chain& chain, Programs& programs, std::size_t refusing,
                       std::shared_ptr<ProgramRecord> program, Seconds patience)
    : chain_(chain), programs_(programs), program_(std::move(program)), patience_(patience) {
  // One device of each platform speaks for its compiler. The engine, which is last in the chain,
  // goes first here: it starts soonest.
  std::set<std::string> platforms{chain[refusing].device.platform_name};
  for (std::size_t other = 0; other < chain.size(); ++other) {
    if (other != refusing &&
        (platforms.insert(chain[other].device.platform_name).second || other + 1 == chain.size())) {
      untried_.push_back(other);
    }
  }
  try_next_device();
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
