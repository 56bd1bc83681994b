#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recovery/policy.hpp"
#include "recovery/replay/replay.hpp"

namespace surefoot {

/// What all that replays a context's journal works with.
struct ReplayInputs {
  const Chain& chain;
  Journal& journal;
  Programs& programs;
  Seconds patience;
  Seconds longest_transfer;
};

/// The replays that one incident leads to, as the policy orders them, until one has caught up. If
/// the device has only stalled, they race it.
///
/// A replay must finish all that the device was given, not just the oldest command: a driver that
/// is blocked behind a long kernel cannot report the short commands before it.
class Attempts {
 public:
  /// The incident's `fits` and `is_fragile` are worked out here.
  Attempts(const ReplayInputs& inputs, RecoveryPolicy& policy, RecoveryPolicy::Incident incident);

  [[nodiscard]] const RecoveryPolicy::Incident& incident() const { return incident_; }
  void set_cause(Error cause) { incident_.cause = std::move(cause); }

  /// The replay that has caught up, or null if `deadline` comes first. An error says why the
  /// incident cannot be recovered from. `elapsed` is the time since the last call.
  Result<std::unique_ptr<Replay>> run(Deadline deadline, Seconds elapsed);

  /// The winner has failed before the caller saw any good of it, so the attempts go on.
  void note_relapse(std::size_t candidate, const Error& error);

 private:
  /// How the attempts on one side have ended: on the device that failed, or on the others.
  struct Failure {
    std::optional<Error> last;
    std::optional<Error> disagreement;

    [[nodiscard]] const std::optional<Error>& most_telling() const {
      return disagreement ? disagreement : last;
    }
  };

  Result<void> plan();
  [[nodiscard]] bool is_fragile() const;
  [[nodiscard]] std::optional<std::string> why_unfit(std::size_t candidate) const;
  void start(std::size_t candidate);
  void note_failure(const Replay& replay, const Error& error);
  void record(std::size_t candidate, Error error, RecoveryPolicy::Setback setback);
  [[nodiscard]] Error final_error() const;

  ReplayInputs inputs_;
  RecoveryPolicy& policy_;
  RecoveryPolicy::Incident incident_;
  bool is_planned_ = false;
  std::optional<RecoveryPolicy::Attempt> waiting_;
  std::vector<std::unique_ptr<Replay>> replays_;
  std::optional<std::string> why_pinned_;
  Failure of_restart_;
  Failure of_move_;
};

/// Ends the oldest pending command that the caller waits for with a refusal. False if there is
/// none.
bool refuse_awaited(Journal& journal, const Error& refusal);

/// The name of a kernel whose program-scope variables no replay can bring back, if there is one.
[[nodiscard]] std::optional<std::string> kernel_with_lost_variables(Programs& programs);

}  // namespace surefoot
