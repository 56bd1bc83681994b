#include "recovery/chunk_pool.hpp"

#include <cstring>

#include "platform/machine.hpp"
#include "platform/threads.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t growth_between_checks = std::uint64_t{64} << 20;
constexpr std::uint64_t memory_left_to_others = std::uint64_t{512} << 20;

HostMemory fresh_memory(std::uint64_t size) {
  auto memory = allocate_host_memory(size);
  if (!memory) return nullptr;
  os::prefer_large_pages(memory->get(), size);
  return *std::move(memory);
}

}  // namespace

bool ChunkPool::reserve(std::uint64_t size) {
  while (held_ + size > limit_ && !spare_.empty()) {
    spare_.pop_back();
    held_ -= chunk_size_;
  }
  if (held_ + size > limit_) return false;
  unchecked_growth_ += size;
  if (unchecked_growth_ >= growth_between_checks) {
    if (os::available_memory() < memory_left_to_others) return false;
    unchecked_growth_ = 0;
  }
  held_ += size;
  return true;
}

HostMemory ChunkPool::take(std::uint64_t size) {
  std::unique_lock lock(mutex_);
  HostMemory memory;
  if (size == chunk_size_ && !spare_.empty()) {
    memory = std::move(spare_.back());
    spare_.pop_back();
    spare_wanted_ = 0;
  } else if (reserve(size)) {
    memory = fresh_memory(size);
    if (!memory) held_ -= size;
  }
  if (!memory) return nullptr;
  lock.unlock();
  std::byte* address = memory.get();
  return {address, [pool = shared_from_this(), memory = std::move(memory),
                    size](std::byte*) mutable { pool->give_back(std::move(memory), size); }};
}

void ChunkPool::give_back(HostMemory memory, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  if (size == chunk_size_) {
    spare_.push_back(std::move(memory));
  } else {
    held_ -= size;
  }
  trim();
}

void ChunkPool::keep_at_most(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  worth_holding_ = bytes;
  trim();
}

void ChunkPool::trim() {
  for (; held_ > worth_holding_ && !spare_.empty(); held_ -= chunk_size_) spare_.pop_back();
}

void ChunkPool::prepare(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  spare_wanted_ = bytes / chunk_size_;
  if (preparing_ || spare_.size() >= spare_wanted_) return;
  os::start_thread("surefoot-pages", [weak = weak_from_this()] {
    for (auto pool = weak.lock(); pool && pool->add_spare(); pool = weak.lock()) pool.reset();
  }).detach();
  preparing_ = true;
}

bool ChunkPool::add_spare() {
  std::unique_lock lock(mutex_);
  preparing_ = spare_.size() < spare_wanted_ &&
               held_ + chunk_size_ <= std::min(limit_, worth_holding_) && reserve(chunk_size_);
  if (!preparing_) return false;
  lock.unlock();
  HostMemory memory = fresh_memory(chunk_size_);
  if (memory) std::memset(memory.get(), 0, chunk_size_);
  lock.lock();
  preparing_ = memory != nullptr;
  if (memory) {
    spare_.push_back(std::move(memory));
  } else {
    held_ -= chunk_size_;
  }
  return preparing_;
}

}  // namespace surefoot
