#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "recovery/checkpoint/checkpoint_writer.hpp"

namespace surefoot {

/// Decides when a checkpoint is taken, and when the journal lets go of what came before one. There
/// are three reasons to take one: to keep a replay short, to keep the journal small, and to *cover*
/// data that the host sees and a replay might not repeat.
class Checkpointer {
 public:
  using Urgency = CheckpointBudget::Urgency;

  Checkpointer(Journal& journal, Programs& programs, Changes& changes, const JournalLimits& limits,
               double budget);

  /// Forgets the last replica, and any checkpoint that it left half done. It may be null.
  void follow(Replica* replica);
  void give_up_shadows() { may_shadow_ = false; }
  [[nodiscard]] bool has_shadows() const { return shadows_ && shadows_->take_memory(); }

  /// Does what must come before the next entry, which has these accesses. False if that must wait.
  /// Checkpoints' own commands are submitted with `how`.
  bool make_way(const JournalEntry& entry, std::span<const Access> accesses, const Submission& how);
  /// The entry's data has gone straight into the snapshot of this buffer.
  void note_snapshot_change(BufferId buffer);

  /// Called for each read. How much one of this buffer, with data of this variance, needs a cover.
  Urgency urgency_of_read(BufferId buffer, Variance variance);
  /// Saves all that is tainted as of `position`, which no fed entry follows, if the budget allows.
  bool cover(Sequence position, Urgency urgency, const Submission& how);
  /// Whether there is credit for an urgent cover.
  [[nodiscard]] bool affords_cover() const;
  /// Pays for time that is already lost.
  void charge(Seconds time) { budget_.spend(time, Urgency::urgent); }
  /// Pays for other work on the host, if the budget allows.
  bool afford(Seconds cost, Urgency urgency);
  [[nodiscard]] bool covers_everything() const { return budget_.is_unlimited(); }

  /// Brings the checkpoint that is being taken to its end. True once there is none.
  bool hurry(const Submission& how);
  /// Takes a full checkpoint of all that was fed, whatever it costs. True once nothing is dirty.
  bool save_everything(const Submission& how);

  /// Whether a checkpoint is being taken, and whether the device still owes some of it.
  [[nodiscard]] bool is_writing() const { return writer_.has_value(); }
  [[nodiscard]] bool is_arriving() const { return writer_ && !writer_->has_arrived(); }
  [[nodiscard]] bool is_draining() const { return shadows_ && !shadows_->is_idle(); }
  /// Data counts as untainted from a checkpoint's beginning, but is safe only from its end. This
  /// is the variance that any computed data may have meanwhile.
  [[nodiscard]] Variance unsettled_variance() const { return writer_ ? variance_at_begin_ : 0; }
  /// Whether later commands may be submitted.
  bool lets_pass() { return !writer_ || writer_->ask(); }

  /// Takes a step that is a checkpoint's own. `gap` is the time since the step before it.
  void take(const Replica::Step& step, Seconds gap);
  void count_work(Seconds time) { work_since_full_ += time; }
  /// Ends a checkpoint that has arrived, and keeps a drain going.
  void advance();

  /// Gives up protection, for want of memory, until there is more.
  void lapse();

 private:
  [[nodiscard]] std::uint64_t most_command_bytes() const;
  void bound_spare_memory();
  [[nodiscard]] std::uint64_t allowance() const;
  [[nodiscard]] Seconds cost_of_full() const;
  [[nodiscard]] Seconds interval() const;
  [[nodiscard]] bool has_program_variables() const;
  void earn();
  void begin(Sequence position, bool is_full, bool uses_shadows);
  void keep_replay_short(const Submission& how);
  bool keep_journal_small(const JournalEntry& entry, std::span<const Access> accesses,
                          const Submission& how);
  void try_to_resume(const JournalEntry& entry, std::span<const Access> accesses,
                     const Submission& how);
  void commit(Sequence position);
  void commit_old(std::uint64_t incoming);
  void commit_last_full();
  void shrink_while_idle();
  void end_if_arrived();
  void settle(Checkpoint checkpoint);

  Journal& journal_;
  Programs& programs_;
  Changes& changes_;
  JournalLimits limits_;
  Replica* replica_ = nullptr;
  bool may_shadow_ = true;
  std::optional<Shadows> shadows_;
  std::optional<CheckpointWriter> writer_;

  CheckpointBudget budget_;
  CheckpointWriter::Costs costs_;
  Deadline earned_until_ = Clock::now();
  std::unordered_map<BufferId, Deadline> last_reads_;

  Seconds work_since_full_{};
  Seconds next_look_{};  // In `work_since_full_`.
  Seconds last_drain_{};
  bool is_prepared_ = false;

  /// Of the checkpoint that is being written.
  Deadline begun_at_{};
  std::uint64_t command_bytes_at_begin_ = 0;
  std::uint64_t dirty_bytes_at_begin_ = 0;
  Variance variance_at_begin_ = 0;
  bool is_for_memory_ = false;
  /// Checkpoints for memory's sake since one came almost free, and what the last of them saved.
  std::uint64_t costly_in_a_row_ = 0;
  std::uint64_t last_costly_bytes_ = 0;

  std::uint64_t live_bytes_at_lapse_ = 0;
  Deadline resumes_at_{};
  Seconds wait_to_resume_{0.5};
  bool has_warned_ = false;
};

}  // namespace surefoot
