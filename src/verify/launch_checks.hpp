#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "hal/accesses.hpp"
#include "verify/budget.hpp"
#include "verify/check_pool.hpp"
#include "verify/checked_stream.hpp"
#include "verify/launch_job.hpp"

namespace surefoot::verify {

/// Chooses the launches that are compared with the engine, captures their buffers, and follows
/// their results through later commands until the verdict has come.
class LaunchChecks {
 public:
  /// `unset` are the buffers whose unwritten bytes two reads need not give alike.
  LaunchChecks(const Setup& setup, CheckedStream& stream, Budget& budget,
               const std::unordered_set<BufferId>& unset)
      : setup_(setup),
        stream_(stream),
        budget_(budget),
        unset_(unset),
        pool_(setup.open_engine, setup.open_scalar_engine) {}
  LaunchChecks(const LaunchChecks&) = delete;
  LaunchChecks& operator=(const LaunchChecks&) = delete;
  ~LaunchChecks() { abandon(); }

  /// Gives the build to submit instead, which has no optimisation if that is known to be wrong.
  [[nodiscard]] Build add_program(const Build& build);
  void release_program(ProgramId program);
  void learn_macros(const BuildReport& report) { macros_.learn(report); }

  /// Comes before a launch is submitted. Fails if the device is known to get it wrong.
  Result<void> precede(const Launch& launch, const Submission& how);
  /// Comes after any command is submitted.
  void follow(const Command& command, const Submission& how);

  void abandon();

 private:
  class Comparison;

  /// Launches of one kernel, in one class of size.
  struct Series {
    registry::KernelVerdict verdict;
    Cadence cadence{3};
    std::optional<StreamPoint> first_unvouched;
    bool is_being_checked = false;
    std::uint32_t unjudged = 0;  ///< Checks in a row.
    /// What a sample will take in the background.
    Seconds expected{0.002};
  };

  struct TrackedKernel {
    std::vector<std::shared_ptr<Series>> series;
    std::string known_fault;
  };

  struct TrackedProgram {
    std::shared_ptr<const ProgramSource> source;
    std::string subject;
    std::unordered_map<std::string, TrackedKernel> kernels;
  };

  [[nodiscard]] TrackedProgram recall(const std::shared_ptr<const ProgramSource>& source) const;
  void begin_check(const TrackedProgram& program, const std::shared_ptr<Series>& series,
                   const Launch& launch, const Submission& how);
  /// The first launch, of one kernel or of any, that no check has passed since.
  [[nodiscard]] std::optional<StreamPoint> first_unvouched(const std::string* of_kernel) const;
  [[nodiscard]] bool afford(const Series& series, const LaunchCapture& capture, bool is_first);

  const Setup& setup_;
  CheckedStream& stream_;
  Budget& budget_;
  const std::unordered_set<BufferId>& unset_;
  std::unordered_map<ProgramId, TrackedProgram> programs_;
  std::optional<StreamPoint> first_of_released_;
  DriverMacros macros_;
  std::shared_ptr<Comparison> next_;
  std::vector<std::shared_ptr<Comparison>> open_;
  std::vector<Access> accesses_;
  CheckPool pool_;
};

}  // namespace surefoot::verify
