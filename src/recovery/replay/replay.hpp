#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recovery/journal/ending.hpp"
#include "recovery/replay/judgement.hpp"
#include "recovery/replica.hpp"

namespace surefoot {

/// Brings a fresh replica to where the stream is. It restores the snapshots, replays the entries
/// that are done, and then runs those that were pending. It changes nothing outside itself, so it
/// can be called off at any time. The journal may only grow while it lasts.
///
/// Whatever the host has seen is compared with what the replay brings, and then put back. Where the
/// two differ for a cause that the facts allow, the replay has *diverged*. That is forgiven once
/// the journal has replaced all that is tainted, for the state is then the original's again.
class Replay {
 public:
  /// With `changes_driver`, another compiler has run the journal so far. The replay then starts
  /// a checkpoint earlier, since that work tests that the meaning is the same.
  Replay(const Journal& journal, Programs& programs, const Chain& chain,
         std::unique_ptr<Replica> replica, bool changes_driver);

  /// True once it has run every entry that was fed. `elapsed` is the time since the last call.
  Result<bool> run(Deadline deadline, Seconds elapsed);

  [[nodiscard]] std::size_t candidate() const { return replica_->candidate(); }
  /// The time since its device last answered.
  [[nodiscard]] Seconds stalled() const { return stalled_; }
  [[nodiscard]] bool may_take_long() const { return opinion_ || replica_->may_take_long(); }
  /// Whether the error was that it differs from what the host has seen.
  [[nodiscard]] bool has_disagreed() const { return has_disagreed_; }
  [[nodiscard]] const Doubt* doubt() const { return replica_->backend().doubt(); }
  [[nodiscard]] bool has_reached_pending_work() const { return is_rerunning_; }

  /// What is known, if that is less than that nothing was lost. Otherwise empty.
  [[nodiscard]] std::string caveat(bool was_device_right) const;
  std::vector<Ending> take_endings() { return std::move(endings_); }
  std::unique_ptr<Replica> take_replica() { return std::move(replica_); }

 private:
  /// A piece of a Read or a checkpoint, or a witness.
  struct Check {
    BufferId buffer{};
    KeptPiece seen;
    std::string_view origin;
    bool was_kept_whole = true;  ///< Its value was kept until the same range was read again.
    bool is_in_doubt = false;    ///< The device may have been wrong, so no difference is forgiven.
  };

  /// The engine, rounding otherwise, replays up to a check at which this replay has diverged. If it
  /// brings much the same as this one did, or as the original, rounding is no explanation.
  struct SecondOpinion {
    std::unique_ptr<Replay> replay;
    Check check;
    ElementType element;
    Bytes ours;
    std::uint64_t suspects = 0;
  };

  Result<void> feed();
  Result<bool> replay_next();
  Result<bool> rerun_next();
  Result<void> pass_checkpoint(const Checkpoint& checkpoint);
  void add_check(const Check& check);
  void replay(const JournalEntry& entry);
  void restore(const Allocate& allocate);
  void submit(const Command& command, Submission how, Replica::Tag tag = {});
  [[nodiscard]] Sequence start_of_evidence() const;
  [[nodiscard]] std::optional<Sequence> last_full_checkpoint() const;

  Result<void> take(Replica::Step step);
  void start_check();
  Result<void> end_check(bool has_read);
  Result<void> weigh(const Judgement& judgement, Variance variance, std::string_view origin);
  void ask_second_opinion(const Check& check, ElementType element, ByteView ours,
                          std::uint64_t suspects);
  Result<bool> hear_second_opinion(Deadline deadline, Seconds elapsed);
  Error disagreement(std::string_view origin, bool is_of_meaning);

  const Journal& journal_;
  Programs& programs_;
  const Chain& chain_;
  Bytes scratch_;  // Declared before the replica, which may write to it until it is destroyed.
  HostMemory zeros_;
  std::vector<Ending> endings_;
  std::unique_ptr<Replica> replica_;
  bool changes_driver_;
  bool has_variables_;
  Changes changes_;
  std::vector<Access> accesses_;

  Sequence next_;
  std::size_t next_checkpoint_ = 0;
  Sequence skips_until_ = 0;  // Before it, only checkpoints and buffers' lifetimes count.
  bool is_rerunning_ = false;
  std::deque<Command> restores_;
  std::deque<Check> checks_;
  const Checkpoint* passing_ = nullptr;  // The checkpoint that is being checked or restored.
  bool is_checking_ = false;             // Nothing follows until the answer has come.
  Variance printed_variance_ = 0;
  bool is_printed_in_doubt_ = false;
  std::uint64_t checks_begun_ = 0;
  std::optional<std::uint64_t> last_check_;  // A second opinion stops after so many checks.

  std::optional<std::string_view> diverged_at_;
  std::optional<SecondOpinion> opinion_;
  bool has_asked_opinion_ = false;
  bool has_compared_results_ = false;
  bool has_earlier_launches_ = false;
  bool has_disagreed_ = false;
  std::string_view caveat_;
  Seconds stalled_{};
  Seconds spent_{};
};

}  // namespace surefoot
