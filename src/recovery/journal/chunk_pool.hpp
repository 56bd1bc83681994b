#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "platform/memory.hpp"

namespace surefoot {

/// The journal's memory: private to this process, and counted against a limit. Large blocks are
/// used again, because fresh pages cost more than the copy that fills them. Safe from any thread.
class ChunkPool : public std::enable_shared_from_this<ChunkPool> {
 public:
  /// With a `limit` of 0 it takes at most half of the memory that the process may use, and a
  /// quarter of its address space.
  ChunkPool(std::uint64_t chunk_size, std::uint64_t limit);

  [[nodiscard]] std::uint64_t chunk_size() const { return chunk_size_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// `size` undefined bytes, a chunk at most. Null past the limit, or if the machine runs short.
  [[nodiscard]] HostMemory take(std::uint64_t size);

  /// Whether the limit, and the machine as it is now, leave room for so many bytes.
  [[nodiscard]] bool has_room_for(std::uint64_t bytes) const;

  /// Makes spare chunks in the background, until there are `bytes` of them.
  void prepare(std::uint64_t bytes);

  /// From now on, keeps spare blocks only while they and those in use come to at most `bytes`.
  void keep_at_most(std::uint64_t bytes);

 private:
  /// Fresh memory, counted as held, if there is room.
  HostMemory grow(std::unique_lock<std::mutex>& lock, std::uint64_t size);
  void give_back(HostMemory memory, std::uint64_t size);
  void trim_to(std::uint64_t bytes);
  void keep_spare(HostMemory memory, std::uint64_t size);
  bool add_spare();

  const std::uint64_t chunk_size_;
  const std::uint64_t limit_;
  std::mutex mutex_;
  std::multimap<std::uint64_t, HostMemory> spare_;  // By size.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t held_ = 0;  // In use or spare.
  std::uint64_t worth_holding_ = 0;
  std::uint64_t unchecked_growth_ = 0;
  std::uint64_t spare_wanted_ = 0;
  bool preparing_ = false;
};

}  // namespace surefoot
