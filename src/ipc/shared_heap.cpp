#include "ipc/shared_heap.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "hal/command.hpp"
#include "platform/large_pages.hpp"
#include "platform/private_after_fork.hpp"
#include "platform/resource_limits.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t largest_spare_total = std::uint64_t{128} << 20;
constexpr std::size_t most_spare_blocks = 128;
/// A spare block serves for a buffer that leaves this small a part of it unused.
constexpr std::uint64_t most_excess_divisor = 8;
constexpr std::uint64_t slab_size = std::uint64_t{16} << 20;
constexpr std::uint64_t buffer_alignment = 128;

/// Of all heaps, since the limits on mappings and address space are the process's.
std::atomic<std::uint64_t> live_blocks{0};

/// A block takes one of the program's mappings. In the worker it takes three, and address space
/// for its guard pages. It also takes whole pages, which may be large.
bool blocks_are_scarce(std::uint64_t address_space) {
  constexpr std::uint64_t most_in_padding = std::uint64_t{128} << 20;
  static const std::uint64_t most =
      std::min<std::uint64_t>(os::mapping_count_limit() / 8, most_in_padding / addresses_taken(1));
  constexpr std::uint64_t address_space_for_each = std::uint64_t{4} << 20;
  return live_blocks >= std::min(most, address_space / address_space_for_each);
}

}  // namespace

SharedHeap::SharedHeap(os::SharedFile file)
    : file_(std::move(file)), address_space_(os::address_space_limit()) {
  free_offsets_.free({0, std::uint64_t{1} << 62});
}

Result<HostMemory> SharedHeap::allocate(std::uint64_t size, std::uint64_t capacity,
                                        Contents contents) {
  if (size <= slab_size / 4 && blocks_are_scarce(address_space_)) {
    if (auto memory = allocate_in_slab(size, capacity, contents)) return memory;
  }
  auto memory = allocate_block(size, capacity, contents);
  if (memory) return memory;
  return Error{Fault::device, CL_MEM_OBJECT_ALLOCATION_FAILURE, memory.error().message};
}

Result<HostMemory> SharedHeap::allocate_block(std::uint64_t size, std::uint64_t capacity,
                                              Contents contents, std::uint64_t address) {
  std::unique_lock lock(mutex_);
  if (size > capacity - std::min(capacity, live_bytes_)) {
    return make_error(Fault::device, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                      "{} more bytes of buffers would not fit in memory (this machine, or the "
                      "job's cgroup, allows {} bytes)",
                      size, capacity);
  }
  most_spare_bytes_ =
      std::clamp(std::min(capacity, address_space_) / 16, 2 * slab_size, largest_spare_total);
  const std::uint64_t length = addresses_taken(size);
  auto block = address != 0 ? map_block(length, address) : reuse_or_map(length, contents);
  SUREFOOT_TRY(block);
  std::byte* first = block->mapping.get();
  std::memset(first + size, 0, block->size - size);
  live_bytes_ += block->size;
  live_.emplace(first, *std::move(block));
  ++live_blocks;
  lock.unlock();
  return HostMemory(first, [heap = shared_from_this()](std::byte* start) mutable {
    // The deleter lives as long as any weak pointer to the memory, so it must not keep the heap.
    std::exchange(heap, nullptr)->release(start);
  });
}

Result<HostMemory> SharedHeap::allocate_in_slab(std::uint64_t size, std::uint64_t capacity,
                                                Contents contents) {
  const std::uint64_t with_slack = (size / buffer_alignment + 2) * buffer_alignment;
  std::unique_lock lock(slab_mutex_);
  auto start = free_in_slabs_.allocate(with_slack, buffer_alignment);
  if (!start) {
    auto slab = allocate_block(slab_size, capacity, Contents::undefined);
    SUREFOOT_TRY(slab);
    // A block's own slack keeps the free ranges of neighbouring slabs from merging.
    start = reinterpret_cast<std::uintptr_t>(slab->get());
    free_in_slabs_.free({*start + with_slack, slab_size - with_slack});
    slabs_.emplace(*start, *std::move(slab));
  }
  lock.unlock();
  auto* address = reinterpret_cast<std::byte*>(*start);
  const std::uint64_t left_as_is = contents == Contents::zeros ? 0 : size;
  std::memset(address + left_as_is, 0, with_slack - left_as_is);
  const RangeAllocator::Range range{*start, with_slack};
  return HostMemory(address, [heap = shared_from_this(), range](std::byte* /*start*/) mutable {
    std::exchange(heap, nullptr)->release_in_slab(range);
  });
}

Result<SharedHeap::Block> SharedHeap::reuse_or_map(std::uint64_t size, Contents contents) {
  // Temporaries often have sizes that depend on the data.
  const auto excess = [&](const Block& block) { return block.size - size; };  // It wraps if short.
  const auto closest = std::ranges::min_element(spare_.rbegin(), spare_.rend(), {}, excess);
  if (closest != spare_.rend() && excess(*closest) <= size / most_excess_divisor) {
    Block block = std::move(*closest);
    spare_.erase(std::next(closest).base());
    spare_bytes_ -= block.size;
    if (contents == Contents::zeros) std::memset(block.mapping.get(), 0, size);
    return block;
  }
  if (auto block = map_block(size); block || spare_.empty()) return block;
  trim_spares(0);
  return map_block(size);
}

Result<SharedHeap::Block> SharedHeap::map_block(std::uint64_t size, std::uint64_t address) {
  const std::uint64_t alignment =
      size >= os::large_page_size ? os::large_page_size : os::page_size();
  const std::uint64_t offset = free_offsets_.allocate(size, alignment).value();
  const auto mapping = [&]() -> Result<HostMemory> {
    if (offset + size > file_size_) SUREFOOT_TRY(file_.grow(offset + size));
    file_size_ = std::max(file_size_, offset + size);
    return address != 0 ? file_.map_fixed(address, offset, size) : file_.map(offset, size);
  }();
  if (mapping) {
    return Block{++blocks_made_, offset, size,
                 os::private_after_fork(*mapping, size, file_, offset), address != 0};
  }
  free_offsets_.free({offset, size});
  return mapping.error();
}

void SharedHeap::release(const std::byte* address) {
  if (owner_.inherited()) return;
  const std::scoped_lock lock(mutex_);
  Block block = std::move(live_.extract(address).mapped());
  --live_blocks;
  live_bytes_ -= block.size;
  if (block.is_fixed) return discard(std::move(block));
  spare_bytes_ += block.size;
  // A block too large to keep goes first in line, so that it pushes no others out.
  spare_.insert(block.size > most_spare_bytes_ ? spare_.begin() : spare_.end(), std::move(block));
  trim_spares(most_spare_bytes_);
}

void SharedHeap::trim_spares(std::uint64_t most_bytes) {
  while (spare_bytes_ > most_bytes || spare_.size() > most_spare_blocks) {
    spare_bytes_ -= spare_.front().size;
    discard(std::move(spare_.front()));
    spare_.pop_front();
  }
}

void SharedHeap::discard(Block block) {
  discarded_.push_back(block.number);
  block.mapping = nullptr;
  file_.discard(block.offset, block.size);
  free_offsets_.free({block.offset, block.size});
}

void SharedHeap::release_in_slab(RangeAllocator::Range range) {
  if (owner_.inherited()) return;
  const std::scoped_lock lock(slab_mutex_);
  const RangeAllocator::Range hole = free_in_slabs_.free(range);
  // The pages that this buffer was the last to use go back to the system.
  const auto page_start = [](std::uint64_t at) { return at / os::page_size() * os::page_size(); };
  const std::uint64_t first = std::max(os::whole_pages(hole.start), page_start(range.start));
  const std::uint64_t end = std::min(page_start(hole.end()), os::whole_pages(range.end()));
  if (first < end) {
    const protocol::HeapPlace place = place_of(reinterpret_cast<std::byte*>(first)).value();
    file_.discard(place.block_start + place.offset, end - first);
  }
  if (hole.size == slab_size) {
    free_in_slabs_.remove(hole);
    slabs_.erase(hole.start);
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
  return protocol::HeapPlace{block.number, block.offset, block.size, offset};
}

std::vector<std::uint64_t> SharedHeap::take_discarded() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(discarded_, {});
}

}  // namespace surefoot
