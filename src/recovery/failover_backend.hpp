#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "recovery/comeback.hpp"
#include "recovery/recorder.hpp"
#include "recovery/trial_build.hpp"
#include "support/running_time.hpp"

namespace surefoot {

/// Runs a stream on one device of a chain, and carries it over when that device fails or is outrun.
/// The candidates' backends must order commands as `order_by_hazards` does.
class FailoverBackend final : public Backend {
 public:
  /// `first` is the first candidate's backend.
  FailoverBackend(Chain chain, std::unique_ptr<Backend> first, Seconds patience,
                  double checkpoint_budget, const JournalLimits& limits);
  ~FailoverBackend() override { recorder_.follow(nullptr); }

  /// Always the first candidate's: the program has planned its work by it.
  [[nodiscard]] const DeviceInfo& device() const override { return chain_.front().device; }
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const override {
    return pinned_;
  }
  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  [[nodiscard]] const KernelFacts* facts_of(const Launch& launch) const override;
  [[nodiscard]] bool has_own_work() const override;
  void abandon() override;

 private:
  /// Waits once, until `deadline` at most. False if nothing happened.
  bool advance(Deadline deadline);
  bool advance_replica(Deadline deadline);
  void advance_race(Deadline deadline, Seconds elapsed);
  void advance_trial(Deadline deadline, Seconds elapsed);
  void advance_comeback(Deadline deadline, Seconds elapsed);
  void feed();
  void accept(Ending&& ending);
  void report(Ending& ending);
  void report_endings();

  void recover(Error error);
  void call_off_race();
  void take_over(Replay& winner);
  void announce_recovery();
  void let_go_of_replica();
  void give_up(const Error& error);

  const Chain chain_;
  const std::shared_ptr<PinnedAllocator> pinned_;
  Programs programs_;
  Journal journal_;
  const ReplayInputs inputs_;
  RecoveryPolicy policy_;
  Recorder recorder_;

  std::unique_ptr<Replica> replica_;  // Null during a recovery.
  std::unique_ptr<Attempts> race_;
  /// Until the work that it interrupted has reached the caller. Only that shows that the device was
  /// at fault, and not the kernel.
  std::unique_ptr<Attempts> recovery_;
  std::string caveat_;
  std::optional<Comeback> comeback_;
  std::optional<TrialBuild> trial_;
  std::size_t last_failed_ = 0;
  bool has_refused_late_ = false;

  RunningTime clock_;
  Seconds stalled_{};
  Seconds next_race_{};  // In `stalled_`.
  std::deque<Ending> endings_;
  std::deque<Completion> ready_;
  std::optional<Error> failure_;
};

}  // namespace surefoot
