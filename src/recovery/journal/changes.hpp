#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "recovery/journal/element_map.hpp"
#include "recovery/journal/journal.hpp"
#include "recovery/journal/range_set.hpp"

namespace surefoot {

/// Ranges of several buffers, in order.
using BufferRanges = std::map<BufferId, std::vector<ByteRange>>;

/// How much there is of some kind of data.
struct Volume {
  std::uint64_t bytes = 0;
  std::uint64_t buffers = 0;
};

/// Follows what commands do to buffers. A range is *dirty* if it may have changed since the last
/// full checkpoint. It is *tainted* if a correct replay might leave other bytes there, because of
/// rounding or the order of atomics, in the launch that wrote it or in any before.
class Changes {
 public:
  /// What is known of the data in a range.
  struct Contents {
    Variance variance = 0;  ///< None if it is not tainted.
    ElementType element;
    bool is_computed = false;  ///< Whether a launch has had a part in the buffer.
    bool is_pixels = false;    ///< Whether a launch has converted floats to them, for an image.
  };

  /// Starts again from the journal's beginning, where nothing is dirty.
  void reset(const Journal& journal);

  /// Works them out from all that the journal has fed. `before_each` may be null.
  void retrace(
      const Journal& journal,
      const std::function<void(const JournalEntry&, std::span<const Access>)>& before_each = {});

  /// Takes in the entry that has these `accesses`.
  void note(const JournalEntry& entry, Sequence sequence, std::span<const Access> accesses);
  void note(const Checkpoint& checkpoint);
  /// The journal has this range's exact bytes.
  void note_kept(BufferId buffer, ByteRange range);
  /// After a lapse, all that was ever written is dirty.
  void note_lapse();

  [[nodiscard]] Contents contents(BufferId buffer, ByteRange range) const;
  /// Cuts a range into parts whose contents are each of one type.
  [[nodiscard]] std::vector<ByteRange> split_by_type(BufferId buffer, ByteRange range) const;
  /// The variance of all that a launch with these accesses can see.
  [[nodiscard]] Variance variance_of(std::span<const Access> accesses) const;
  [[nodiscard]] Variance variance_of_all() const;
  [[nodiscard]] bool is_used_since(BufferId buffer, Sequence position) const;
  /// The last entry that used a buffer, if `is_used_since` some position.
  [[nodiscard]] Sequence last_use(BufferId buffer) const {
    return buffers_.at(buffer).used_before - 1;
  }
  [[nodiscard]] std::uint64_t size_of(BufferId buffer) const { return buffers_.at(buffer).size; }
  [[nodiscard]] bool is_image(BufferId buffer) const { return buffers_.at(buffer).is_image; }

  [[nodiscard]] Volume dirty() const { return {dirty_.bytes, dirty_.buffers.size()}; }
  [[nodiscard]] Volume tainted() const { return {tainted_.bytes, tainted_.buffers.size()}; }

  [[nodiscard]] BufferRanges dirty_ranges() const { return ranges_of(dirty_); }
  /// For a full checkpoint. Afterwards nothing is dirty or tainted.
  BufferRanges take_dirty();
  /// For a partial checkpoint. Afterwards nothing is tainted.
  BufferRanges take_tainted();

 private:
  struct Buffer {
    std::uint64_t size = 0;
    RangeSet dirty;
    RangeSet tainted;
    Variance variance = 0;  ///< Of the tainted ranges.
    ElementMap elements;
    Sequence used_before = 0;
    bool is_written = false;
    bool is_image = false;
    bool is_pixels = false;  ///< As in `Contents`.
  };

  /// One of a buffer's two sets, over all buffers.
  struct Total {
    RangeSet Buffer::* ranges;
    std::unordered_set<BufferId> buffers;
    std::uint64_t bytes = 0;
  };

  static void add(Total& total, BufferId id, Buffer& buffer, ByteRange range);
  static void remove(Total& total, BufferId id, Buffer& buffer, ByteRange range);
  [[nodiscard]] BufferRanges ranges_of(const Total& total) const;
  void clear(Total& total);
  void write(const Access& access, Buffer& buffer, Variance variance,
             std::optional<ElementType> element);
  void note_launch(const JournalEntry& entry, Sequence sequence, std::span<const Access> accesses);

  std::unordered_map<BufferId, Buffer> buffers_;
  Total dirty_{&Buffer::dirty};
  Total tainted_{&Buffer::tainted};
  std::vector<Buffer*> arguments_;  // Kept between launches to spare allocations.
};

}  // namespace surefoot
