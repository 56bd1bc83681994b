#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ipc/range_allocator.hpp"
#include "runtime/context.hpp"

namespace surefoot {

class CoherentBackend;

/// When the host sees what a device has written to shared virtual memory, and the device what the
/// host has.
enum class Coherence : std::uint8_t {
  by_mapping,
  between_commands,
};

/// Some of a heap's memory. Its addresses serve again once nothing keeps it.
struct SvmRange {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset = 0;  ///< In `buffer`.
  std::uint64_t size = 0;
  std::byte* address = nullptr;
};

/// Cuts a context's shared virtual memory from slabs. A slab is a buffer like any other, so it is
/// journalled and moved as one, and a program with a million allocations has few. Safe from any
/// thread.
class SvmHeap : public std::enable_shared_from_this<SvmHeap> {
 public:
  /// All slabs at some moment.
  struct Slabs {
    // A journal may keep these two for long, and the slabs go.
    std::shared_ptr<const Reach> undeclared;
    std::shared_ptr<const Reach> declared;
    std::vector<AddressedBuffer> kept;
  };

  static constexpr std::uint64_t least_alignment = 128;
  static constexpr std::uint64_t most_alignment = std::uint64_t{2} << 20;

  /// Both must outlive calls of `allocate`. `coherence` is the context's backend, or null if no
  /// memory will be asked to be coherent between commands.
  SvmHeap(Context& context, CoherentBackend* coherence)
      : context_(context), coherence_(coherence) {}

  /// `alignment` is 0 or a power of two up to `most_alignment`. The contents are undefined.
  Result<std::shared_ptr<const SvmRange>> allocate(std::uint64_t size, std::uint64_t alignment,
                                                   Coherence coherence);

  /// Null if there are none.
  [[nodiscard]] std::shared_ptr<const Slabs> slabs() const;

 private:
  /// The free addresses of slabs for one kind of memory and one class of size. A small range so
  /// never keeps the slab of a far larger one.
  struct Pool {
    RangeAllocator free;
    std::uint64_t bytes = 0;
    bool is_closed = false;  ///< Its slabs go as soon as they are empty.
  };

  struct Slab {
    AddressedBuffer memory;
    std::shared_ptr<Pool> pool;
    RangeAllocator::Range usable;
  };

  std::shared_ptr<Pool> pool_for(std::uint64_t length, Coherence coherence);
  Result<void> add_slab(const std::shared_ptr<Pool>& pool, std::uint64_t least,
                        Coherence coherence);
  void release(RangeAllocator::Range range);
  void drop_empty_slabs(std::uint64_t most_bytes);
  void list_slabs();

  Context& context_;
  CoherentBackend* coherence_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Slab> slabs_;  // By address.
  std::map<std::pair<Coherence, int>, std::shared_ptr<Pool>> pools_;
  std::uint64_t losses_seen_ = 0;
  std::deque<std::uint64_t> empty_;  // Oldest first. They are kept for temporaries.
  std::shared_ptr<const Slabs> list_;
  std::atomic<bool> has_slabs_{false};
};

}  // namespace surefoot
