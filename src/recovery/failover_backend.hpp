#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recovery/race.hpp"
#include "recovery/recorder.hpp"
#include "recovery/trial_build.hpp"
#include "support/running_time.hpp"

namespace surefoot {

/// Runs a stream on one device of a chain, and moves it when that device fails or is outrun.
///
/// Recovery always ends: each step of it either uses up a device's one fresh worker or goes down
/// the chain.
class FailoverBackend final : public Backend {
 public:
  /// `first` is the first link's backend.
  FailoverBackend(std::vector<Candidate> chain, std::unique_ptr<Backend> first, Seconds patience,
                  const JournalLimits& limits);

  /// Always the first link's: the program has planned its work by it.
  [[nodiscard]] const DeviceInfo& device() const override { return chain_.front().device; }
  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  void abandon() override;

 private:
  /// A failure, until the work that it interrupted has succeeded. Only that shows that the device
  /// was at fault, and not the kernel.
  struct Incident {
    std::size_t link = 0;
    Error cause;
    Sequence horizon = 0;
  };

  /// Waits once, until `deadline` at most. False if nothing happened.
  bool advance(Deadline deadline);
  bool advance_stalled(Deadline deadline, Seconds elapsed);
  void take(Replica::Step step);
  void deliver(Replica::Step step);
  void feed();

  void recover(const Error& error);
  [[nodiscard]] bool deserves_fresh_worker(const Error& error) const;
  void note_incident(const Error& cause);
  void switch_to(std::unique_ptr<Replica> replica);
  void give_up(const Error& error);
  void announce_recovery();

  const std::vector<Candidate> chain_;
  const Seconds patience_;
  const std::shared_ptr<ChunkPool> pool_;
  Journal journal_;
  Recorder recorder_;
  std::unique_ptr<Replica> replica_;
  std::optional<Race> race_;
  Seconds stalled_at_race_{};
  std::optional<TrialBuild> trial_;

  RunningTime clock_;
  Seconds usual_step_{1e-3};
  Deadline fresh_worker_allowed_{};
  std::optional<Incident> incident_;
  std::optional<Completion> ready_;
  std::optional<Error> failure_;
};

}  // namespace surefoot
