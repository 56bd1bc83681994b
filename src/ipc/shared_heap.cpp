#include "ipc/shared_heap.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <cstring>

#include "hal/command.hpp"
#include "platform/large_pages.hpp"
#include "platform/private_after_fork.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t most_spare_bytes = std::uint64_t{128} << 20;
constexpr std::size_t most_spare_blocks = 128;

// Linux allows a process about 65,000 mappings, and a guarded block takes three. Past this many
// blocks, buffers share slabs and go without guard pages.
constexpr std::size_t most_guarded_blocks = 16384;
constexpr std::uint64_t slab_size = std::uint64_t{16} << 20;
constexpr std::uint64_t buffer_alignment = 128;

}  // namespace

Result<HostMemory> SharedHeap::allocate(std::uint64_t size, std::uint64_t capacity,
                                        Contents contents) {
  const bool crowded = [&] {
    const std::scoped_lock lock(mutex_);
    return live_.size() >= most_guarded_blocks;
  }();
  auto memory = crowded && size <= slab_size / 4 ? allocate_in_slab(size, capacity)
                                                 : allocate_block(size, capacity, contents);
  if (memory) return memory;
  return Error{Fault::device, CL_MEM_OBJECT_ALLOCATION_FAILURE, memory.error().message};
}

Result<HostMemory> SharedHeap::allocate_block(std::uint64_t size, std::uint64_t capacity,
                                              Contents contents) {
  std::unique_lock lock(mutex_);
  if (size > capacity - std::min(capacity, live_bytes_)) {
    return make_error(Fault::device, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                      "{} more bytes of buffers would not fit in this machine's memory", size);
  }
  auto block = reuse_or_map(os::whole_pages(size + engine_buffer_slack), contents);
  SUREFOOT_TRY(block);
  std::byte* address = block->mapping.get();
  std::memset(address + size, 0, block->size - size);
  live_bytes_ += block->size;
  live_.emplace(address, *std::move(block));
  lock.unlock();
  return HostMemory(address, [heap = shared_from_this()](std::byte* start) mutable {
    // The deleter lives as long as `slab_` points to it, so it must not keep the heap.
    std::exchange(heap, nullptr)->release(start);
  });
}

Result<HostMemory> SharedHeap::allocate_in_slab(std::uint64_t size, std::uint64_t capacity) {
  const std::uint64_t with_slack = (size / buffer_alignment + 2) * buffer_alignment;
  const std::scoped_lock lock(slab_mutex_);
  HostMemory slab = slab_.lock();
  if (!slab || with_slack > slab_size - slab_used_) {
    auto fresh = allocate_block(slab_size, capacity, Contents::zeros);
    SUREFOOT_TRY(fresh);
    slab_ = slab = *std::move(fresh);
    slab_used_ = 0;
  }
  std::byte* address = slab.get() + std::exchange(slab_used_, slab_used_ + with_slack);
  return HostMemory(slab, address);
}

Result<SharedHeap::Block> SharedHeap::reuse_or_map(std::uint64_t size, Contents contents) {
  const auto newest = std::find_if(spare_.rbegin(), spare_.rend(),
                                   [&](const Block& block) { return block.size == size; });
  if (newest != spare_.rend()) {
    Block block = std::move(*newest);
    spare_.erase(std::next(newest).base());
    spare_bytes_ -= size;
    if (contents == Contents::zeros) std::memset(block.mapping.get(), 0, size);
    return block;
  }
  const std::uint64_t alignment = size >= os::large_page_size ? os::large_page_size : 1;
  const std::uint64_t offset = (file_size_ + alignment - 1) / alignment * alignment;
  SUREFOOT_TRY(file_.grow(offset + size));
  file_size_ = offset + size;
  auto mapping = file_.map(offset, size);
  SUREFOOT_TRY(mapping);
  return Block{offset, size, os::private_after_fork(*std::move(mapping), size, file_, offset)};
}

void SharedHeap::release(const std::byte* address) {
  if (owner_.inherited()) return;
  const std::scoped_lock lock(mutex_);
  Block block = std::move(live_.extract(address).mapped());
  live_bytes_ -= block.size;
  spare_bytes_ += block.size;
  // A block too large to keep goes first in line, so that it pushes no others out.
  spare_.insert(block.size > most_spare_bytes ? spare_.begin() : spare_.end(), std::move(block));
  while (spare_bytes_ > most_spare_bytes || spare_.size() > most_spare_blocks) {
    const Block& oldest = spare_.front();
    file_.discard(oldest.offset, oldest.size);
    discarded_.push_back(oldest.offset);
    spare_bytes_ -= oldest.size;
    spare_.pop_front();
  }
}

std::optional<protocol::HeapPlace> SharedHeap::place_of(const std::byte* address) {
  const std::scoped_lock lock(mutex_);
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return std::nullopt;
  const auto& [start, block] = *std::prev(after);
  const auto offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  if (offset >= block.size) return std::nullopt;
  return protocol::HeapPlace{block.offset, block.size, offset};
}

std::vector<std::uint64_t> SharedHeap::take_discarded() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(discarded_, {});
}

}  // namespace surefoot
