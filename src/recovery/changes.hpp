#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "recovery/journal.hpp"

namespace surefoot {

/// What the commands since a checkpoint may have done to the buffers.
///
/// Bytes are *unrepeatable* if a replay could give others, because a launch had a hand in them that
/// depends on the order of its work-items, or on a group size that the device chose. The host must
/// not see those until they are saved.
class Changes {
 public:
  Changes(const Journal& journal, std::uint64_t chunk_size)
      : journal_(journal), chunk_size_(chunk_size) {}

  /// Takes in the next entry, whose `keep` is decided.
  void note(const JournalEntry& entry);
  /// Counts all of a buffer as changed.
  void note_unknown(BufferId buffer);
  /// Lets a checkpoint skip the chunks that `write`, which comes next, replaces whole.
  void note_coming(const Write& write);

  /// The changed chunks, without their contents. Starts afresh.
  std::vector<SavedChunk> take_changed();

  [[nodiscard]] bool has_used(BufferId buffer) const { return buffers_.contains(buffer); }
  [[nodiscard]] std::uint64_t changed_chunks() const { return changed_chunks_; }
  [[nodiscard]] std::uint64_t changed_bytes() const { return changed_bytes_; }
  /// No less than what `entry` would add to `changed_bytes`.
  [[nodiscard]] std::uint64_t most_changed_by(const JournalEntry& entry) const;
  /// The memory that the journal holds for these commands, which a checkpoint would let go of.
  [[nodiscard]] std::uint64_t held_bytes() const { return held_bytes_; }

  [[nodiscard]] bool is_unrepeatable(const JournalEntry& launch) const;
  [[nodiscard]] bool sees_unrepeatable(const Read& read) const;
  [[nodiscard]] bool sees_all_unrepeatable(const Read& read) const;

 private:
  struct Span {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  struct Use {
    std::vector<bool> changed;  ///< By chunk. Empty if the buffer was only read.
    Span known_changed;         ///< Spares a loop of launches the walk over `changed`.
  };

  static Span span_of(const Layout& layout, const Extent& extent);
  [[nodiscard]] bool is_unrepeatable(BufferId buffer, Span span) const;
  void note_launch(const JournalEntry& entry, const Launch& launch);
  void note_free(BufferId buffer);
  void change(BufferId buffer, Span span, bool unrepeatable = false);
  void set_changed(BufferId buffer, Use& use, std::uint64_t index, bool changed);

  const Journal& journal_;
  std::uint64_t chunk_size_;
  std::unordered_map<BufferId, Use> buffers_;
  std::unordered_map<BufferId, Span> unrepeatable_;
  std::unordered_map<BufferId, std::uint64_t> written_to_image_;
  std::uint64_t changed_chunks_ = 0;
  std::uint64_t changed_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
};

}  // namespace surefoot
