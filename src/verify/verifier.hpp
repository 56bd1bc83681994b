#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <set>

#include "recovery/candidate.hpp"
#include "source/stand_in.hpp"
#include "support/running_time.hpp"
#include "support/settings.hpp"
#include "verify/launch_check.hpp"

namespace surefoot::verify {

/// Compares each kernel's first launch on a backend with the same launch on the engine, and fails
/// the stream with Fault::wrong_result if the backend got it wrong. Until that is known, the launch
/// does not complete and no later command starts. The engine's part runs on a thread of its own,
/// and is given up after the settings' patience.
///
/// It never writes to the device, so a faulty download cannot spoil the program's data. Buffers
/// in its own memory must have been cleared: a driver may back one only at its first launch, with
/// other contents than a read has shown.
class Verifier final : public Backend {
 public:
  Verifier(std::unique_ptr<Backend> inner, Candidate engine, const Settings& settings);

  [[nodiscard]] const DeviceInfo& device() const override { return inner_->device(); }
  Result<HostMemory> shareable_memory(std::uint64_t size) override {
    return inner_->shareable_memory(size);
  }
  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  void abandon() override;

 private:
  enum class Purpose : std::uint8_t { command, checked_launch, capture };

  struct TrackedProgram {
    std::shared_ptr<const ProgramSource> source;
    std::set<std::string> launched;
  };

  /// The check of one launch. Destroying it cancels its thread, which owns all that it uses.
  struct PendingCheck {
    explicit PendingCheck(LaunchCapture prepared);
    PendingCheck(const PendingCheck&) = delete;
    PendingCheck& operator=(const PendingCheck&) = delete;
    ~PendingCheck() { *cancelled = true; }

    std::shared_ptr<const LaunchCapture> capture;
    std::shared_ptr<std::atomic<bool>> cancelled;
    Completion completion;
    std::future<CheckResult> result;
    RunningTime clock;
    Seconds spent{};
  };

  void send(const Command& command, const Submission& how, Purpose purpose);
  void forward(const Command& command, const Submission& how);
  void prepare_check(const Launch& launch);
  void start_check();
  std::optional<CheckResult> await_result(Deadline deadline);
  Result<std::optional<Completion>> end_check(const CheckResult& result);
  void report(const std::string& kernel, const CheckResult& result) const;
  Error fail(Error error);

  std::unique_ptr<Backend> inner_;
  Candidate engine_;
  Tolerances tolerances_;
  Seconds patience_;
  std::map<ProgramId, TrackedProgram> programs_;
  DriverMacros macros_;
  std::deque<Purpose> in_flight_;
  std::optional<PendingCheck> check_;
  std::deque<std::pair<Command, Submission>>
      held_;  ///< What was submitted after the checked launch.
  std::optional<Error> failure_;
};

}  // namespace surefoot::verify
