#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "hal/analysis.hpp"
#include "hal/backend.hpp"
#include "verify/launch_capture.hpp"

namespace surefoot::verify {

/// Repeats a launch on an engine of its own, from the same inputs. Calls block, but fail soon after
/// `cancelled` is set.
class ReferenceRun {
 public:
  struct Program {
    ProgramId id{};
    std::shared_ptr<const BuildReport> report;
  };

  /// Plain runs and trials each have buffers of their own.
  enum Run : std::uint8_t { plain, trial };

  ReferenceRun(const Evidence& evidence, std::unique_ptr<Backend> engine,
               const std::atomic<bool>& cancelled)
      : evidence_(evidence), engine_(std::move(engine)), cancelled_(cancelled) {}
  ~ReferenceRun() { engine_->abandon(); }

  /// Source that does not build is no error here.
  Result<Program> build(ProgramSource source,
                        std::shared_ptr<const AnalysisRequest> instrument = {});
  /// Fills in what the inquiry says of the launch.
  [[nodiscard]] AnalysisRequest inquiry() const;

  Result<void> run_plain(ProgramId program);
  /// `program` answers an inquiry. Gives the memory that items raced for, if the trial is traced.
  Result<MemorySet> run_trial(ProgramId program, const Perturbation& choices);

  /// What the last such run left in an argument.
  [[nodiscard]] std::span<const std::byte> outcome(Run run, const BufferArgument& argument) const;
  /// Whether the last trial wrote just before or after one of its buffers.
  [[nodiscard]] bool trial_overran(const Perturbation& choices) const;

 private:
  Result<Completion> execute(const Command& command);
  Result<Allocate> allocate(std::uint64_t size);
  Result<Launch> stage(Run run, ProgramId program, std::byte filler);
  [[nodiscard]] std::uint64_t offset_of(const BufferArgument& argument) const;

  const Evidence& evidence_;
  std::unique_ptr<Backend> engine_;
  const std::atomic<bool>& cancelled_;
  std::uint64_t last_id_ = 0;
  std::array<std::vector<Allocate>, 2> buffers_;  ///< For each `Run`, one for each region.
  Allocate shadow_;
};

}  // namespace surefoot::verify
