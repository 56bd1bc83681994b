#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "recovery/journal/image_needs.hpp"
#include "recovery/journal/observation.hpp"
#include "recovery/journal/programs.hpp"
#include "recovery/journal/snapshot.hpp"

namespace surefoot {

/// A command's number in the stream.
using Sequence = std::uint64_t;

struct JournalEntry {
  enum class State : std::uint8_t {
    pending,
    done,     ///< The caller has been told, or will be whatever happens.
    refused,  ///< It did nothing.
  };

  /// What most launches do without.
  struct Record {
    std::vector<KeptPiece> pieces;  ///< Of a Write once it is fed, or of a Read once it is done.
    std::string printed;
    std::vector<SavedRange> witnesses;  ///< Of a launch: some of what it wrote, unseen by the host.
    std::optional<Error> refusal;       ///< Of a pending one: it ends so, and is not tried again.
  };

  std::shared_ptr<Command> command;        ///< A transfer lets go of its host memory when done.
  std::shared_ptr<ProgramRecord> program;  ///< Of a Build or Launch.
  KernelRecord* kernel = nullptr;          ///< Of a Launch.
  std::unique_ptr<Record> record;
  std::uint64_t held_bytes = 0;
  QueueId queue{};
  Timed timed = Timed::no;
  bool refusable = false;
  bool alone = false;
  State state = State::pending;
  Detail detail = Detail::hash;  ///< Of a large Read.
  /// Nothing in the journal had used its buffer, so the snapshot took what it wrote.
  bool is_in_snapshot = false;

  template <typename Kind>
  [[nodiscard]] Kind* as() const {
    return std::get_if<Kind>(command.get());
  }
  [[nodiscard]] const KernelFacts* facts() const {
    return kernel != nullptr ? program->facts_of(*kernel) : nullptr;
  }
  /// A Read that only asks whether the device has memory for a buffer. Nobody looks at its data.
  [[nodiscard]] bool is_probe() const { return refusable && as<Read>() != nullptr; }
  Record& own_record() { return *(record ? record : record = std::make_unique<Record>()); }
  /// How it is submitted to a device.
  [[nodiscard]] Submission submission() const;
};

/// What buffers held after all entries before `position`.
struct Checkpoint {
  Sequence position = 0;
  /// A full one has all that changed since the last full one, so no earlier command is needed. A
  /// partial one has only what a replay might not repeat.
  bool is_full = false;
  std::vector<SavedRange> saved;
  /// Changed buffers that were not saved, since their next command overwrites or frees them.
  std::vector<BufferId> dead;

  [[nodiscard]] std::uint64_t held_bytes() const;
};

/// Snapshots of the buffers, and the commands and checkpoints since: enough to bring a fresh device
/// to where the stream is, and to check that it got there.
///
///     begin()         first_pending()              fed()                   end()
///     | none is pending | queues end out of order    | no device has seen them |
class Journal {
 public:
  Journal(Programs& programs, std::shared_ptr<ChunkPool> pool)
      : programs_(programs), pool_(std::move(pool)) {}

  [[nodiscard]] Sequence begin() const { return begin_; }
  [[nodiscard]] Sequence first_pending() const { return first_pending_; }
  [[nodiscard]] Sequence fed() const { return fed_; }
  [[nodiscard]] Sequence end() const { return end_; }
  JournalEntry& operator[](Sequence sequence) { return entries_[sequence - begin_]; }
  const JournalEntry& operator[](Sequence sequence) const { return entries_[sequence - begin_]; }

  /// In order. No entry before the position of any is pending.
  [[nodiscard]] const std::deque<Checkpoint>& checkpoints() const { return checkpoints_; }

  /// The buffers that exist at `begin()`.
  [[nodiscard]] std::vector<Allocate> buffers_at_begin() const;
  [[nodiscard]] const ImageNeeds& image_needs() const { return image_needs_; }
  /// Of those, or of one that a later entry allocates.
  [[nodiscard]] const Snapshot& snapshot(BufferId buffer) const {
    return buffers_.at(buffer).snapshot;
  }

  /// The size of all buffers that exist at `end()`.
  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] std::uint64_t snapshot_bytes() const { return snapshot_bytes_; }
  /// What the entries before `fed()` and the checkpoints hold.
  [[nodiscard]] std::uint64_t command_bytes() const { return command_bytes_; }
  [[nodiscard]] ChunkPool& pool() const { return *pool_; }

  /// Counts, from 1, the commits that have left no earlier work to check a move by.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

  /// False from `lapse` until the next `commit`. No replay is possible then.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  /// Whether entries are kept, as they are again after `resume`.
  [[nodiscard]] bool is_recording() const { return keeps_from_ != never; }

  void append(const Command& command, const Submission& how);
  JournalEntry& feed_next();
  void finish(Sequence sequence, JournalEntry::State state);

  void keep(JournalEntry& entry, std::vector<KeptPiece> pieces);
  void keep_printed(JournalEntry& entry, const std::string& text);
  void keep_witness(JournalEntry& entry, SavedRange saved);
  /// Lets go of a large Read's value, but not of its hash and samples.
  void forget_value(JournalEntry& entry);
  /// For a Write or a Fill with zeros. False if memory ran out, and the journal must lapse.
  [[nodiscard]] bool apply_to_snapshot(JournalEntry& entry);

  void add(Checkpoint checkpoint);
  void begin_epoch() { ++epoch_; }
  /// Moves `begin()` to a full checkpoint. False if memory ran out, and the journal must lapse.
  [[nodiscard]] bool commit(Sequence position);

  /// Lets go of what was learnt from a device from `position` on: its witnesses, and with
  /// `has_escaped` its checkpoints. Its reads are then in doubt, until `trust`. False if the
  /// snapshots are in doubt too.
  [[nodiscard]] bool distrust(Sequence position, bool has_escaped);
  void trust() { doubted_from_ = never; }
  [[nodiscard]] bool is_in_doubt(Sequence sequence) const { return sequence >= doubted_from_; }

  /// Lets go of all but the pending entries, and from now on of each when it is done.
  void lapse();
  /// Keeps the entries from `fed()` on, for a checkpoint of everything at that position.
  void resume() { keeps_from_ = fed_; }

 private:
  static constexpr Sequence never = ~Sequence{0};

  struct BufferRecord {
    Sequence allocated = 0;
    Snapshot snapshot;
    std::optional<ImageShape> image;
    std::uint64_t address = 0;
    bool is_live = true;
  };

  void share_or_copy_launch(JournalEntry& entry, const Command& command);
  void hold(JournalEntry& entry, std::uint64_t bytes);
  void note_release(BufferId buffer);
  void forget_buffer(BufferId buffer);
  template <typename Change>
  bool change_snapshot(BufferId buffer, const Change& change);
  void drop_entries_before(Sequence position);

  Programs& programs_;
  std::shared_ptr<ChunkPool> pool_;
  std::deque<JournalEntry> entries_;
  std::deque<Checkpoint> checkpoints_;
  Sequence begin_ = 0;
  Sequence first_pending_ = 0;
  Sequence fed_ = 0;
  Sequence end_ = 0;
  Sequence keeps_from_ = 0;
  Sequence doubted_from_ = never;
  std::uint64_t epoch_ = 1;
  bool is_whole_ = true;
  std::unordered_map<BufferId, BufferRecord> buffers_;
  ImageNeeds image_needs_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t snapshot_bytes_ = 0;
  std::uint64_t command_bytes_ = 0;
};

}  // namespace surefoot
