#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "platform/memory.hpp"

namespace surefoot {

/// The journal's memory: private to this process, and counted against a limit. Whole chunks are
/// used again, because fresh pages cost more than the copy that fills them.
class ChunkPool : public std::enable_shared_from_this<ChunkPool> {
 public:
  ChunkPool(std::uint64_t chunk_size, std::uint64_t limit)
      : chunk_size_(chunk_size), limit_(limit) {}

  [[nodiscard]] std::uint64_t chunk_size() const { return chunk_size_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// `size` undefined bytes, a chunk at most. Null past the limit, or if the machine runs short.
  [[nodiscard]] HostMemory take(std::uint64_t size);

  /// Makes spare chunks in the background, until there are `bytes` of them.
  void prepare(std::uint64_t bytes);

  /// From now on, keeps spare chunks only while they and those in use come to at most `bytes`.
  void keep_at_most(std::uint64_t bytes);

 private:
  /// Counts `size` more bytes as held, if there is room.
  bool reserve(std::uint64_t size);
  void give_back(HostMemory memory, std::uint64_t size);
  void trim();
  bool add_spare();

  const std::uint64_t chunk_size_;
  const std::uint64_t limit_;
  std::mutex mutex_;
  std::vector<HostMemory> spare_;
  std::uint64_t held_ = 0;  // In use or spare.
  std::uint64_t worth_holding_ = 0;
  std::uint64_t unchecked_growth_ = 0;
  std::uint64_t spare_wanted_ = 0;
  bool preparing_ = false;
};

}  // namespace surefoot
