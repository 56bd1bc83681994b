#pragma once

#include <optional>
#include <span>
#include <vector>

#include "recovery/checkpoint/budget.hpp"
#include "recovery/checkpoint/shadows.hpp"
#include "recovery/journal/changes.hpp"

namespace surefoot {

/// A checkpoint on its way from the device. Each buffer is saved before the next command that uses
/// it, but for what that command overwrites or frees.
class CheckpointWriter {
 public:
  struct Costs {
    CostModel download{12e9, Seconds(15e-6)};
    CostModel device_copy{1e12, Seconds(5e-6)};
  };

  /// `shadows` may be null. Without `uses_shadows` it downloads every buffer, and only marks
  /// their shadows as out of date.
  CheckpointWriter(Replica& replica, ChunkPool& pool, Checkpoint empty, BufferRanges ranges,
                   Shadows* shadows, bool uses_shadows);

  [[nodiscard]] Sequence position() const { return checkpoint_.position; }
  [[nodiscard]] std::uint64_t saved_bytes() const { return downloaded_.bytes + copied_.bytes; }

  /// Where a buffer's last use was a Read of just its changed range, shares the value that the
  /// journal has of that. It must come before anything is saved.
  void take_from_reads(const Journal& journal, const Changes& changes);

  /// Both submit what they can with `how`, and leave the rest to `ask`.
  void make_way_for(const JournalEntry& entry, std::span<const Access> accesses,
                    const Changes& changes, const Submission& how);
  void save_all(const Submission& how);

  /// Submits more. Later commands may follow only once this is true.
  bool ask();

  /// Takes the number of a step whose purpose is `save`.
  void take(std::uint64_t number);
  /// Counts time that the job has waited for such a step, or for a shadow's.
  void count_stall(Replica::Purpose purpose, Seconds time);

  /// Asks for nothing more, as when memory runs out.
  void abandon() {
    is_out_of_memory_ = true;
    unsaved_.clear();
  }

  [[nodiscard]] bool has_arrived() const;
  /// Once it has arrived. Nothing if memory ran out.
  std::optional<Checkpoint> finish(Costs& costs);

 private:
  void save(BufferRanges::node_type buffer, bool uses_shadow);

  Replica& replica_;
  ChunkPool& pool_;
  Shadows* shadows_;
  bool uses_shadows_;
  Checkpoint checkpoint_;
  BufferRanges unsaved_;
  Submission how_;
  std::size_t asked_ = 0;  // Of `checkpoint_.saved`.
  std::size_t reads_in_flight_ = 0;
  std::uint64_t bytes_in_flight_ = 0;
  bool is_out_of_memory_ = false;
  Volume downloaded_;
  Volume copied_;
  Seconds download_time_{};
  Seconds copy_time_{};
};

}  // namespace surefoot
