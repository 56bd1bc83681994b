#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "hal/accesses.hpp"
#include "hal/backend.hpp"
#include "ipc/shared_heap.hpp"

namespace surefoot {

/// Host memory that a context shares with its drivers' workers, which pin it. Safe from any thread.
///
/// It is the only memory of the program's that a driver can reach. Each block starts with a page
/// that nothing may write to, which gives away a driver that writes at random.
class PinnedHeap final : public PinnedAllocator {
 public:
  explicit PinnedHeap(std::shared_ptr<SharedHeap> heap) : heap_(std::move(heap)) {}

  [[nodiscard]] const std::shared_ptr<SharedHeap>& heap() const { return heap_; }

  Result<HostMemory> allocate(std::uint64_t size) override;
  [[nodiscard]] bool contains(const std::byte* address) override;
  [[nodiscard]] bool is_intact() override;

  /// Where `worker` finds the start of a range of addresses, if one block holds them all. The block
  /// counts as pinned from then on, for as long as that object lives.
  [[nodiscard]] std::optional<protocol::HeapPlace> lend(ByteRange addresses,
                                                        const std::shared_ptr<const void>& worker);

  /// A block that nobody uses any more. Its worker must forget it before `memory` is let go, since
  /// the pages that it has pinned would not be those of a later block in the same place.
  struct Unused {
    std::uint64_t block = 0;
    HostMemory memory;
  };
  /// Those that no other worker has pinned.
  std::vector<Unused> take_unused(const void* worker);

 private:
  struct Block {
    HostMemory memory;
    std::uint64_t end = 0;
    std::weak_ptr<const void> worker;
  };

  std::shared_ptr<SharedHeap> heap_;
  std::mutex mutex_;
  std::map<std::uint64_t, Block> blocks_;  // By address.
  bool is_intact_ = true;
};

}  // namespace surefoot
