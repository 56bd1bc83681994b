#pragma once

#include <array>
#include <vector>

#include "hal/analysis.hpp"
#include "verify/judge/group_sampler.hpp"
#include "verify/judge/launch_capture.hpp"
#include "verify/judge/session.hpp"

namespace surefoot::verify {

/// Repeats a launch, or a sample of its groups, on the engine from the same inputs. Calls block.
class ReferenceRun {
 public:
  /// Plain and perturbed runs each have buffers of their own.
  enum Run : std::uint8_t { plain, perturbed };

  /// `kernel` is the engine's, in `program`. The seed chooses the sample.
  ReferenceRun(const LaunchCapture& capture, Session& engine, ProgramId program,
               const KernelInfo& kernel, std::uint64_t seed);

  /// Runs groups at all places of the grid, and more until `time` is spent.
  Result<void> sample(Seconds time);
  /// Runs the rest, if that seems to take under `time`. Returns whether any ran.
  Result<bool> complete_within(Seconds time);
  /// What a sample leaves as it was cannot be compared. So while the device has changed far more
  /// than the sample's share explains, this runs more groups. False if `time` is spent first.
  Result<bool> account_for_device(Seconds time);
  [[nodiscard]] bool is_whole() const { return sampler_.is_whole(); }

  /// With the kernel's name and arguments.
  [[nodiscard]] AnalysisRequest analysis_request() const;
  /// Runs an instrumented program on the groups that have run so far. Gives the memory that items
  /// raced for, if they were traced.
  Result<MemorySet> run_perturbed(ProgramId program, const Perturbation& perturbation);
  /// Runs the whole grid as a perturbed run, if that seems to take under `time`. Returns whether.
  Result<bool> run_whole_within(Seconds time);
  /// Runs the whole grid with each item in a group of its own, as a perturbed run.
  Result<void> run_ungrouped();
  [[nodiscard]] bool has_groups_of_one() const {
    return grid_.local == decltype(grid_.global){1, 1, 1};
  }

  /// What the last such run left in an argument.
  [[nodiscard]] Contents outcome(Run run, const BufferArgument& memory) const;
  /// Whether the last perturbed run wrote just before or after one of its buffers.
  [[nodiscard]] bool wrote_out_of_bounds(const Perturbation& perturbation) const;

 private:
  Result<Launch> stage(Run run, ProgramId program, std::byte filler);
  Result<void> run_next();
  [[nodiscard]] bool accounts_for_device() const;
  [[nodiscard]] Seconds time_for_all() const { return spent_ / sampler_.share(); }

  const LaunchCapture& capture_;
  Session& engine_;
  ProgramId program_;
  Grid grid_;  // It has a local size.
  GroupSampler sampler_;
  Launch plain_launch_;
  Seconds spent_{};
  std::array<std::vector<Allocate>, 2> buffers_;  // For each `Run`, one for each range.
  Allocate shadow_;
};

}  // namespace surefoot::verify
