#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "recovery/checkpoint/checkpointer.hpp"
#include "recovery/journal/ending.hpp"
#include "recovery/witnesses.hpp"

namespace surefoot {

/// Feeds the journal's entries to the replica that has the context, and keeps what a replay will
/// need of each.
class Recorder {
 public:
  /// `pinned` may be null.
  Recorder(Journal& journal, Programs& programs, std::shared_ptr<PinnedAllocator> pinned,
           const JournalLimits& limits, double budget);

  /// Goes on with a replica that has run every entry that was fed, or with none.
  void follow(Replica* replica);

  void append(const Command& command, const Submission& how);

  /// Fails if the next launch's program does not build. That launch then counts as fed.
  Result<void> feed();

  /// While racers replay the journal, it must only grow.
  void set_racing(bool is_racing) { is_racing_ = is_racing; }

  /// Feeds nothing more, and takes a checkpoint. True once the replica has nothing left to do.
  bool come_to_rest();
  void go_on() { is_resting_ = false; }

  /// Counts time that the replica has been busy.
  void count_work(Seconds elapsed);
  /// Takes in one of its steps. That of an entry must then be finished.
  void take(const Replica::Step& step);

  /// Takes a cover, if the budget allows, before a recovery's endings show the host any data.
  void cover(const std::vector<Ending>& endings);
  /// Whether endings must wait for a cover of what they show, or for a launch's witnesses.
  [[nodiscard]] bool withholds_endings() const {
    return (awaits_cover_ && checkpointer_.is_arriving()) ||
           (awaits_witnesses_ && witnesses_.are_arriving());
  }

  /// Marks an entry as done, and keeps what the host learns from it.
  void finish(Ending& ending);

  [[nodiscard]] Checkpointer& checkpointer() { return checkpointer_; }
  [[nodiscard]] const Checkpointer& checkpointer() const { return checkpointer_; }

 private:
  struct PendingRead {
    Sequence sequence = 0;
    ByteRange addresses;
  };

  /// A Read that is next to be fed, and may be waiting for its cover to become possible.
  struct NextRead {
    Sequence sequence = 0;
    Checkpointer::Urgency urgency{};
    Deadline since;
  };

  void refresh_changes();
  [[nodiscard]] bool has_room_in_flight() const;
  [[nodiscard]] Submission own_submission(const JournalEntry& next) const;
  bool make_way(JournalEntry& entry);
  bool is_ready_to_cover(const JournalEntry& next);
  bool make_way_for_read(JournalEntry& entry, const Read& read);
  Detail detail_of(const Read& read, Variance variance, Checkpointer::Urgency urgency);
  void start(JournalEntry& entry, Submission& how);
  void keep_written(JournalEntry& entry);
  void keep_seen(JournalEntry& entry, Sequence sequence, const Read& read);
  [[nodiscard]] bool prints_unrepeatably(const JournalEntry& entry, const Submission& how) const;

  Journal& journal_;
  Programs& programs_;
  std::shared_ptr<PinnedAllocator> pinned_;
  JournalLimits limits_;
  Changes changes_;
  Checkpointer checkpointer_;
  Witnesses witnesses_{journal_, checkpointer_};
  Replica* replica_ = nullptr;
  bool is_racing_ = false;
  bool is_resting_ = false;
  bool has_stale_changes_ = false;  // They include those of a launch that was refused.

  PerQueue<std::size_t> pending_{};  // Appended and not finished.
  QueueSet busy_program_queues_;
  QueueId last_program_queue_ = QueueId::context;
  Sequence hurried_until_ = 0;  // Entries before it are fed however much is in flight.
  Seconds usual_step_{1e-3};
  Seconds since_step_{};

  std::vector<PendingRead> reads_;
  std::uint64_t read_bytes_ = 0;
  std::optional<NextRead> next_read_;
  std::optional<Sequence> planned_read_;  // Its cover, if it gets one, has begun.
  std::unordered_map<BufferId, Sequence> last_large_values_;

  /// A launch whose output a replay might not repeat. Nothing follows it until it has ended, so
  /// that a cover can be taken if it did print.
  std::optional<Sequence> printing_;
  bool awaits_cover_ = false;
  bool awaits_witnesses_ = false;
  std::vector<Access> accesses_;  // Of the next entry.
};

}  // namespace surefoot
