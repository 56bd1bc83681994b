#include "recovery/journal/chunk_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "platform/machine.hpp"
#include "platform/resource_limits.hpp"
#include "platform/threads.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t growth_between_checks = std::uint64_t{64} << 20;
constexpr std::uint64_t memory_left_to_others = std::uint64_t{512} << 20;
/// The C library uses smaller blocks again by itself.
constexpr std::uint64_t smallest_reused = std::uint64_t{32} << 10;

HostMemory fresh_memory(std::uint64_t size) {
  auto memory = allocate_host_memory(size);
  if (!memory) return nullptr;
  if (size >= smallest_reused) os::prefer_large_pages(memory->get(), size);
  return *std::move(memory);
}

/// Eight sizes between two powers of two waste little, and let blocks serve again.
std::uint64_t size_class(std::uint64_t size) {
  if (size < smallest_reused) return size;
  const std::uint64_t step = std::bit_floor(size) / 8;
  return (size + step - 1) / step * step;
}

}  // namespace

ChunkPool::ChunkPool(std::uint64_t chunk_size, std::uint64_t limit)
    : chunk_size_(chunk_size),
      limit_(limit != 0 ? limit
                        : std::min(os::usable_memory() / 2, os::address_space_limit() / 4)) {}

bool ChunkPool::has_room_for(std::uint64_t bytes) const {
  return bytes <= limit_ && bytes + memory_left_to_others <= os::available_memory();
}

/// It leaves the lock while it asks the system, which can take milliseconds beside threads that
/// fault pages in.
HostMemory ChunkPool::grow(std::unique_lock<std::mutex>& lock, std::uint64_t size) {
  const std::uint64_t wanted = std::min(limit_, worth_holding_);
  trim_to(wanted - std::min(wanted, size));
  if (held_ + size > limit_) return nullptr;
  held_ += size;
  const bool checks = (unchecked_growth_ += size) >= growth_between_checks;
  if (checks) unchecked_growth_ = 0;
  lock.unlock();
  const bool is_short = checks && os::available_memory() < memory_left_to_others;
  HostMemory memory = is_short ? nullptr : fresh_memory(size);
  lock.lock();
  if (is_short) unchecked_growth_ = growth_between_checks;
  if (!memory) held_ -= size;
  return memory;
}

HostMemory ChunkPool::take(std::uint64_t size) {
  size = size_class(size);
  std::unique_lock lock(mutex_);
  HostMemory memory;
  if (const auto spare = spare_.find(size); spare != spare_.end()) {
    memory = std::move(spare_.extract(spare).mapped());
    spare_bytes_ -= size;
    spare_wanted_ -= std::min(spare_wanted_, size);
  } else {
    memory = grow(lock, size);
  }
  if (!memory) return nullptr;
  lock.unlock();
  std::byte* address = memory.get();
  return {address, [pool = shared_from_this(), memory = std::move(memory),
                    size](std::byte*) mutable { pool->give_back(std::move(memory), size); }};
}

void ChunkPool::give_back(HostMemory memory, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (size >= smallest_reused) {
    keep_spare(std::move(memory), size);
  } else {
    held_ -= size;
  }
  trim_to(worth_holding_);
}

void ChunkPool::keep_spare(HostMemory memory, std::uint64_t size) {
  spare_.emplace(size, std::move(memory));
  spare_bytes_ += size;
}

void ChunkPool::keep_at_most(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  worth_holding_ = bytes;
  trim_to(bytes);
}

void ChunkPool::trim_to(std::uint64_t bytes) {
  while (held_ > bytes && !spare_.empty()) {
    const std::uint64_t size = spare_.extract(spare_.begin()).key();
    held_ -= size;
    spare_bytes_ -= size;
  }
}

void ChunkPool::prepare(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  spare_wanted_ = bytes;
  if (preparing_ || spare_bytes_ + chunk_size_ > spare_wanted_ || chunk_size_ < smallest_reused) {
    return;
  }
  try {
    os::start_thread("surefoot-pages", [weak = weak_from_this()] {
      for (auto pool = weak.lock(); pool && pool->add_spare(); pool = weak.lock()) pool.reset();
    }).detach();
    preparing_ = true;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): `take` makes them instead.
  }
}

bool ChunkPool::add_spare() {
  std::unique_lock lock(mutex_);
  const bool is_wanted = spare_bytes_ + chunk_size_ <= spare_wanted_ &&
                         held_ + chunk_size_ <= std::min(limit_, worth_holding_);
  HostMemory memory = is_wanted ? grow(lock, chunk_size_) : nullptr;
  preparing_ = memory != nullptr;
  if (!memory) return false;
  lock.unlock();
  for (std::uint64_t offset = 0; offset < chunk_size_; offset += os::page_size()) {
    memory.get()[offset] = std::byte{1};
  }
  lock.lock();
  keep_spare(std::move(memory), chunk_size_);
  return true;
}

}  // namespace surefoot
