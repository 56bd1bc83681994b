#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "hal/command.hpp"
#include "recovery/chunk_pool.hpp"

namespace surefoot {

/// A buffer's contents at a checkpoint. Chunks that were never written, or that hold only zeros,
/// take no memory.
class Snapshot {
 public:
  Snapshot(std::uint64_t size, std::uint64_t chunk_size) : size_(size), chunk_size_(chunk_size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t size_of_chunk(std::uint64_t index) const {
    return std::min(chunk_size_, size_ - index * chunk_size_);
  }

  [[nodiscard]] std::uint64_t held_bytes() const;

  /// Null `contents` stands for zeros.
  void set_chunk(std::uint64_t index, HostMemory contents) { chunks_[index] = std::move(contents); }
  void clear() { chunks_.clear(); }

  /// Does to the image what `write` does to the buffer. False, part-way, if memory runs out.
  [[nodiscard]] bool apply(const Write& write, ChunkPool& pool);

  /// The commands that give a newly allocated buffer these contents.
  [[nodiscard]] std::vector<Command> restoring(BufferId buffer, bool starts_as_zeros) const;

 private:
  bool apply_row(std::uint64_t offset, const std::byte* data, std::uint64_t size, ChunkPool& pool);

  std::uint64_t size_;
  std::uint64_t chunk_size_;
  std::map<std::uint64_t, HostMemory> chunks_;
};

[[nodiscard]] bool is_all_zeros(const std::byte* data, std::uint64_t size);

}  // namespace surefoot
