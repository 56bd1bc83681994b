#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "hal/accesses.hpp"
#include "recovery/journal/chunk_pool.hpp"
#include "support/copy.hpp"

namespace surefoot {

/// What a range of a buffer held. The range lies within one chunk.
struct SavedRange {
  BufferId buffer{};
  ByteRange range;
  HostMemory contents;  ///< Null for zeros.

  /// The command that puts it back.
  [[nodiscard]] Command restoring() const;
};

/// Cuts a range at the ends of chunks.
[[nodiscard]] std::vector<ByteRange> split_at_chunks(ByteRange range, std::uint64_t chunk_size);

[[nodiscard]] bool is_all_zeros(const std::byte* data, std::uint64_t size);

/// A buffer's contents where the journal begins. Chunks that were never written, or that hold only
/// zeros, take no memory.
class Snapshot {
 public:
  Snapshot(BufferId buffer, std::uint64_t size, std::uint64_t chunk_size)
      : buffer_(buffer), size_(size), chunk_size_(chunk_size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t held_bytes() const { return held_bytes_; }

  /// Each does to the snapshot what its argument does to the buffer. False, part-way, if memory
  /// runs out.
  [[nodiscard]] bool apply(const Write& write, ChunkPool& pool);
  [[nodiscard]] bool apply(const SavedRange& saved, ChunkPool& pool);

  /// Leaves the contents undefined.
  void clear();

  /// The commands that give a newly allocated buffer these contents.
  [[nodiscard]] std::vector<Command> restoring(bool starts_as_zeros) const;

 private:
  [[nodiscard]] ByteRange range_of_chunk(std::uint64_t index) const;
  void set_chunk(std::uint64_t index, HostMemory contents);
  /// Leaves it to the caller to make the `copies`. Null `data` stands for zeros.
  bool apply_within_chunk(ByteRange range, const std::byte* data, ChunkPool& pool,
                          std::vector<ByteCopy>& copies);

  BufferId buffer_;
  std::uint64_t size_;
  std::uint64_t chunk_size_;
  std::map<std::uint64_t, HostMemory> chunks_;  // Null for zeros.
  std::uint64_t held_bytes_ = 0;
};

}  // namespace surefoot
