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
  struct EngineProgram {
    ProgramId id{};
    std::shared_ptr<const BuildReport> report;
  };

  /// Plain and perturbed runs each have buffers of their own.
  enum Run : std::uint8_t { plain, perturbed };

  ReferenceRun(const LaunchCapture& capture, std::unique_ptr<Backend> engine,
               const std::atomic<bool>& cancelled)
      : capture_(capture), engine_(std::move(engine)), cancelled_(cancelled) {}
  ~ReferenceRun() { engine_->abandon(); }

  /// Source that does not build is no error here.
  Result<EngineProgram> build(ProgramSource source,
                              std::shared_ptr<const AnalysisRequest> instrument = {});
  /// With the kernel's name and arguments.
  [[nodiscard]] AnalysisRequest analysis_request() const;

  Result<void> run_plain(ProgramId program);
  /// `program` is instrumented. Gives the memory that items raced for, if `traced` is set.
  Result<MemorySet> run_perturbed(ProgramId program, const Perturbation& perturbation);

  /// What the last such run left in an argument.
  [[nodiscard]] std::span<const std::byte> outcome(Run run, const BufferArgument& argument) const;
  /// Whether the last perturbed run wrote just before or after one of its buffers.
  [[nodiscard]] bool wrote_out_of_bounds(const Perturbation& perturbation) const;

 private:
  Result<Completion> execute(const Command& command);
  Result<Allocate> allocate(std::uint64_t size);
  Result<Launch> stage(Run run, ProgramId program, std::byte filler);
  [[nodiscard]] std::uint64_t offset_of(const BufferArgument& argument) const;

  const LaunchCapture& capture_;
  std::unique_ptr<Backend> engine_;
  const std::atomic<bool>& cancelled_;
  std::uint64_t last_id_ = 0;
  std::array<std::vector<Allocate>, 2> buffers_;  ///< For each `Run`, one for each range.
  Allocate shadow_;
};

}  // namespace surefoot::verify
