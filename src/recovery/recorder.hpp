#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "recovery/candidate.hpp"
#include "recovery/changes.hpp"
#include "recovery/limits.hpp"
#include "recovery/replica.hpp"

namespace surefoot {

/// Keeps the journal able to replay, and within its limits, as one replica runs the stream. It
/// decides what is kept of each command, and when a checkpoint is taken.
///
/// A checkpoint is a run of Reads in the stream itself, so it is one cut across all buffers.
class Recorder {
 public:
  Recorder(Journal& journal, std::shared_ptr<ChunkPool> pool, const JournalLimits& limits)
      : journal_(journal),
        pool_(std::move(pool)),
        limits_(limits),
        changes_(journal, limits.chunk_size) {}

  /// Forgets the last replica, and any checkpoint that it left half done. If the new one is
  /// `the_last` that the stream can go to, the journal is let go once it has caught up. Otherwise
  /// it must not have been fed an unreported transfer, or launch that may print.
  void follow(Replica& replica, bool the_last);

  /// Feeds the replica, up to `window` commands ahead of what it has completed.
  void feed(std::size_t window);

  /// Takes in one of the replica's steps. Returns the completion that can now be reported, if any.
  std::optional<Completion> take(Replica::Step step);

  /// Counts time that the replica has been busy.
  void count_work(Seconds time);

 private:
  struct Checkpoint {
    Sequence position = 0;
    std::vector<SavedChunk> chunks;
    std::size_t asked = 0;  ///< How many of `chunks` have been asked for, and have arrived.
    std::size_t arrived = 0;
    std::uint64_t bytes_in_flight = 0;
    bool abandoned = false;
    Seconds expected{};
    Seconds spent{};
  };

  [[nodiscard]] bool is_protecting() const;
  [[nodiscard]] Seconds expected_cost() const;
  [[nodiscard]] Seconds interval() const;
  [[nodiscard]] bool fits_in_commands(const JournalEntry& next, std::uint64_t bytes) const;
  [[nodiscard]] bool needs_checkpoint_before(const JournalEntry& entry) const;
  [[nodiscard]] std::uint64_t worth_holding() const;
  void plan(Sequence sequence);
  void try_to_resume();

  void begin_cut();
  bool ask_for_chunks();
  void take_chunk();
  std::optional<Completion> finish_cut();
  void report(const Completion& completion);
  void run_out_of_memory();

  Journal& journal_;
  std::shared_ptr<ChunkPool> pool_;
  JournalLimits limits_;
  Replica* replica_ = nullptr;
  bool the_last_ = false;
  Changes changes_;
  std::optional<Checkpoint> cut_;
  Seconds work_since_cut_{};
  bool pool_prepared_ = false;
  double slowness_ = 1;  // How checkpoints' times have compared with a fast machine's.
  std::uint64_t live_bytes_at_lapse_ = 0;

  /// An unrepeatable launch that may print. If it does, the host sees its outcome, so nothing
  /// follows it until it has completed, and its completion is held until a checkpoint has it.
  std::optional<Sequence> may_print_;
  std::optional<Completion> held_;
};

}  // namespace surefoot
