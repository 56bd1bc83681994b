#include "recovery/trial_build.hpp"

#include <CL/cl.h>

#include <set>

namespace surefoot {

bool TrialBuild::is_called_for(const BuildReport& report) {
  return report.status != CL_SUCCESS && report.status != CL_INVALID_BUILD_OPTIONS &&
         report.status != CL_INVALID_COMPILER_OPTIONS && report.status != CL_INVALID_LINKER_OPTIONS;
}

TrialBuild::TrialBuild(const std::vector<Candidate>& chain, std::size_t refusing_link, Build build,
                       Completion refusal, Seconds patience)
    : build_(std::move(build)), refusal_(std::move(refusal)), patience_(patience) {
  // One device of each platform speaks for its compiler. The engine, which is last in the chain,
  // goes first here: it starts soonest.
  std::set<std::string> platforms{chain[refusing_link].device.platform_name};
  for (std::size_t link = refusing_link + 1; link < chain.size(); ++link) {
    if (platforms.insert(chain[link].device.platform_name).second || link + 1 == chain.size()) {
      untried_.push_back(&chain[link]);
    }
  }
  try_next_device();
}

void TrialBuild::try_next_device() {
  backend_.reset();
  spent_ = {};
  for (; !backend_ && !untried_.empty(); untried_.pop_back()) {
    if (auto backend = untried_.back()->open()) backend_ = *std::move(backend);
  }
  if (backend_) backend_->submit(build_, {});
}

std::optional<Completion> TrialBuild::run(Deadline deadline, Seconds elapsed) {
  if (!backend_) return std::move(refusal_);
  // A patience that is short, to catch hangs early, must not turn a good program away.
  constexpr Seconds least_patience{30};
  auto completion = backend_->wait(deadline);
  const bool is_running = completion && !*completion;
  spent_ += elapsed;
  if (is_running && spent_ < std::max(patience_, least_patience)) return std::nullopt;
  if (completion && *completion && (*completion)->build->status == CL_SUCCESS) {
    return *std::move(completion);
  }
  try_next_device();
  return std::nullopt;
}

}  // namespace surefoot
