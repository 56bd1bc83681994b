#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "ipc/protocol.hpp"
#include "ipc/range_allocator.hpp"
#include "platform/memory.hpp"
#include "platform/threads.hpp"

namespace surefoot {

/// Memory for buffers that the host and one worker both address. It all lies in one sparse file, so
/// a buffer costs no descriptor. A buffer has a block to itself, which the worker surrounds with
/// guard pages, until the process has many: then small ones share slabs. The memory outlives the
/// worker. Safe from any thread.
class SharedHeap : public std::enable_shared_from_this<SharedHeap> {
 public:
  explicit SharedHeap(os::SharedFile file);

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }

  enum class Contents { undefined, zeros };

  /// `size` bytes, then zeroed slack. Fails if the heap would then hold over `capacity`.
  Result<HostMemory> allocate(std::uint64_t size, std::uint64_t capacity, Contents contents);

  /// The same, but never in a slab, whose pages come and go with its other buffers. It lies at
  /// `address`, unless that is 0.
  Result<HostMemory> allocate_block(std::uint64_t size, std::uint64_t capacity, Contents contents,
                                    std::uint64_t address = 0);

  /// Where the worker finds memory that `allocate` gave. Nothing if it is not from this heap.
  [[nodiscard]] std::optional<protocol::HeapPlace> place_of(const std::byte* address);

  /// The blocks given back to the system since the last call.
  [[nodiscard]] std::vector<std::uint64_t> take_discarded();

 private:
  struct Block {
    std::uint64_t number = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    HostMemory mapping;
    bool is_fixed = false;  ///< Its address was asked for, so it never becomes a spare.
  };

  Result<HostMemory> allocate_in_slab(std::uint64_t size, std::uint64_t capacity,
                                      Contents contents);
  Result<Block> reuse_or_map(std::uint64_t size, Contents contents);
  Result<Block> map_block(std::uint64_t size, std::uint64_t address = 0);
  void discard(Block block);
  void release(const std::byte* address);
  void release_in_slab(RangeAllocator::Range range);
  void trim_spares(std::uint64_t most_bytes);

  os::SharedFile file_;
  std::uint64_t address_space_;
  os::ProcessMark owner_;
  std::mutex mutex_;
  std::uint64_t file_size_ = 0;
  RangeAllocator free_offsets_;
  std::uint64_t blocks_made_ = 0;
  std::map<const std::byte*, Block> live_;
  std::uint64_t live_bytes_ = 0;
  std::deque<Block> spare_;  // Oldest first. Reuse spares both processes their page faults.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t most_spare_bytes_ = 0;
  std::vector<std::uint64_t> discarded_;

  std::mutex slab_mutex_;                      // Taken before `mutex_`.
  std::map<std::uint64_t, HostMemory> slabs_;  // By address. Each has a buffer in it.
  RangeAllocator free_in_slabs_;               // Addresses.
};

}  // namespace surefoot
