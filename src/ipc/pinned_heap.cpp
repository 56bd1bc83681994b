#include "ipc/pinned_heap.hpp"

#include <algorithm>

#include "platform/machine.hpp"

namespace surefoot {
namespace {

constexpr std::size_t canary_size = 64;
constexpr std::byte canary_byte{0x5a};

}  // namespace

Result<HostMemory> PinnedHeap::allocate(std::uint64_t size) {
  take_unused(nullptr);
  // Pinned pages cannot be swapped out.
  static const std::uint64_t capacity = os::usable_memory() / 2;
  auto block =
      heap_->allocate_block(os::page_size() + size, capacity, SharedHeap::Contents::undefined);
  SUREFOOT_TRY(block);
  std::fill_n(block->get(), canary_size, canary_byte);
  const auto address = reinterpret_cast<std::uintptr_t>(block->get());
  const std::scoped_lock lock(mutex_);
  blocks_[address] = {*block, address + os::page_size() + size};
  return HostMemory(*block, block->get() + os::page_size());
}

bool PinnedHeap::contains(const std::byte* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(number);
  return after != blocks_.begin() && number < std::prev(after)->second.end;
}

bool PinnedHeap::is_intact() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, block] : blocks_) {
    const std::byte* canary = block.memory.get();
    is_intact_ = is_intact_ && std::count(canary, canary + canary_size, canary_byte) == canary_size;
  }
  return is_intact_;
}

std::optional<protocol::HeapPlace> PinnedHeap::lend(ByteRange addresses,
                                                    const std::shared_ptr<const void>& worker) {
  const std::scoped_lock lock(mutex_);
  const auto after = blocks_.upper_bound(addresses.begin);
  if (after == blocks_.begin() || addresses.end > std::prev(after)->second.end) return std::nullopt;
  std::prev(after)->second.worker = worker;
  return heap_->place_of(reinterpret_cast<const std::byte*>(addresses.begin));
}

std::vector<PinnedHeap::Unused> PinnedHeap::take_unused(const void* worker) {
  std::vector<Unused> unused;
  const std::scoped_lock lock(mutex_);
  std::erase_if(blocks_, [&](const auto& entry) {
    const HostMemory& memory = entry.second.memory;
    const auto pinner = entry.second.worker.lock();
    if (memory.use_count() != 1 || (pinner && pinner.get() != worker)) return false;
    unused.push_back({heap_->place_of(memory.get()).value().block, memory});
    return true;
  });
  return unused;
}

}  // namespace surefoot
