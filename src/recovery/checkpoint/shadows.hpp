#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "recovery/checkpoint/drain.hpp"
#include "recovery/journal/changes.hpp"
#include "recovery/limits.hpp"

namespace surefoot {

/// Second copies of large buffers, in spare memory of the device. A checkpoint stalls the job only
/// while the device copies a buffer to its shadow. A kernel first compares the two, so only the
/// pages that have changed since the last full checkpoint are drained.
///
/// Shadows give way to the program's own buffers, and are given up if the device refuses one.
class Shadows {
 public:
  Shadows(Replica& replica, ChunkPool& pool, const JournalLimits& limits);

  /// Starts to make shadows for the large buffers that are mostly dirty.
  void prepare(const Changes& changes, std::uint64_t live_bytes);
  /// The size of those that are made.
  [[nodiscard]] std::uint64_t ready_bytes() const { return ready_bytes_; }
  [[nodiscard]] bool take_memory() const { return bytes_ != 0; }

  /// Saves a buffer's dirty ranges for a full checkpoint, if it has a shadow that is worth using.
  bool capture(BufferId buffer, const std::vector<ByteRange>& dirty, const Submission& how);
  /// The journal has learned a buffer's contents in some other way.
  void invalidate(BufferId buffer);
  void note_free(BufferId buffer);
  void note_download() { drain_.give_way(); }
  /// Releases all shadows on `queue` if the program needs their room. False if that must wait.
  bool yield_to(std::uint64_t live_bytes, QueueId queue);

  /// Takes a step whose purpose is `shadow` or `drain`.
  void take(const Replica::Step& step);
  void advance();
  /// Whether nothing is being made, copied or drained.
  [[nodiscard]] bool is_idle() const { return in_flight_ == 0 && drain_.is_idle(); }
  /// As Drain::take_saved.
  std::optional<std::vector<SavedRange>> take_saved() { return drain_.take_saved(); }

 private:
  struct Shadow {
    enum class Stage { allocating, touching, ready, copying };

    std::uint64_t size = 0;
    bool is_of_image = false;  ///< The kernel cannot read one, so all that is dirty is drained.
    Stage stage = Stage::allocating;
    unsigned in_flight = 0;
    bool is_current = false;  ///< It holds what the last full checkpoint says that the buffer did.
    bool is_orphan = false;
    unsigned captures_without_comparing = 0;
    std::uint32_t mark = 0;  ///< Of its last comparison, which is never the 0 of a changed page.
    std::vector<ByteRange> dirty;  ///< These two are of the capture that is under way.
    HostMemory marks;              ///< Null if it does not compare.
  };

  void submit(BufferId buffer, const Command& command, const Submission& how);
  void compare(BufferId buffer, Shadow& shadow, const Submission& how);
  void end_stage(BufferId buffer, Shadow& shadow);
  void drain_changed(BufferId buffer, Shadow& shadow);
  void release_orphans(QueueId queue);
  [[nodiscard]] std::uint64_t size_of_marks(const Shadow& shadow) const;

  Replica& replica_;
  JournalLimits limits_;
  std::uint64_t room_;  // For the program's buffers and their shadows together.
  Drain drain_;
  std::map<BufferId, Shadow> shadows_;
  std::uint64_t bytes_ = 0;
  std::uint64_t ready_bytes_ = 0;
  std::size_t in_flight_ = 0;
  bool has_orphans_ = false;
  bool is_refused_ = false;
  bool is_kernel_asked_for_ = false;
  std::uint64_t group_size_ = 0;  // Of the comparing kernel, once it is built.
};

}  // namespace surefoot
