#include "support/copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "platform/cpu.hpp"
#include "platform/futex.hpp"
#include "platform/large_pages.hpp"
#include "platform/machine.hpp"
#include "platform/threads.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t block_size = std::size_t{128} << 10;
constexpr std::size_t smallest_shared = 8 * block_size;
constexpr unsigned most_copiers = 14;

/// Long enough to last from one piece of a transfer to the next.
constexpr auto helper_spin = 300us;

void copy_apart(std::byte* target, const std::byte* source, std::size_t size, Needed needed) {
  if (needed == Needed::soon) {
    std::memcpy(target, source, size);
  } else {
    os::copy_past_caches(target, source, size);
  }
}

/// Threads that help with one copy at a time. Never destroyed.
class CopyPool {
 public:
  /// Null if another copy has it. Otherwise the caller must call `run`.
  static CopyPool* acquire() {
    static std::atomic<CopyPool*> current{nullptr};
    CopyPool* pool = current;
    if (pool == nullptr || pool->owner_.inherited()) {
      auto fresh = std::make_unique<CopyPool>();
      if (current.compare_exchange_strong(pool, fresh.get())) pool = fresh.release();
    }
    return pool->in_use_.exchange(true) ? nullptr : pool;
  }

  void run(std::size_t blocks, const std::function<void(std::size_t)>& job) {
    if (!std::exchange(started_, true)) start_helpers();
    job_ = &job;
    unfinished_ = blocks;
    unclaimed_ = blocks;
    ++copies_;
    if (sleepers_ != 0) os::futex_wake_all(copies_);
    copy_blocks();
    while (unfinished_ != 0) std::this_thread::yield();
    in_use_ = false;
  }

 private:
  void start_helpers() {
    try {
      // Two cores are left to the worker and its driver. The host's memory is as fast as a GPU's
      // bus only when most of the others copy.
      const unsigned cores = os::usable_cores();
      for (unsigned threads = std::min(cores - std::min(cores, 2U), most_copiers); threads > 1;
           --threads) {
        os::start_thread("surefoot-copy", [this] { help(); }).detach();
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  }

  /// A claimed block keeps its copy from ending, so the job is read only after the claim.
  void copy_blocks() {
    for (std::size_t left = unclaimed_; left != 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      (*job_)(--left);
      --unfinished_;
    }
  }

  [[noreturn]] void help() {
    while (true) {
      const std::uint32_t seen = copies_;
      copy_blocks();
      const Deadline stop_spinning = Clock::now() + helper_spin;
      while (copies_ == seen && Clock::now() < stop_spinning) os::spin_pause();
      ++sleepers_;
      while (copies_ == seen) os::futex_wait(copies_, seen, no_deadline);
      --sleepers_;
    }
  }

  os::ProcessMark owner_;
  std::atomic<bool> in_use_{false};
  bool started_ = false;
  const std::function<void(std::size_t)>* job_ = nullptr;
  std::atomic<std::size_t> unclaimed_{0};
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<std::uint32_t> copies_{0};
  std::atomic<unsigned> sleepers_{0};
};

}  // namespace

void copy_bytes(void* target, const void* source, std::size_t size, Needed needed) {
  if (target == source) return;
  const auto to = reinterpret_cast<std::uintptr_t>(target);
  const auto from = reinterpret_cast<std::uintptr_t>(source);
  const bool overlaps = std::max(to, from) - std::min(to, from) < size;
  if (size < smallest_shared || overlaps) {
    std::memmove(target, source, size);
    return;
  }
  share_out((size + block_size - 1) / block_size, [&](std::size_t block) {
    const std::size_t offset = block * block_size;
    copy_apart(static_cast<std::byte*>(target) + offset,
               static_cast<const std::byte*>(source) + offset, std::min(block_size, size - offset),
               needed);
  });
}

void copy_for_keeping(std::span<const ByteCopy> copies) {
  std::size_t total = 0;
  for (const ByteCopy& copy : copies) total += copy.size;
  if (total < smallest_shared) {
    for (const ByteCopy& copy : copies) std::memcpy(copy.target, copy.source, copy.size);
    return;
  }
  // Threads that met on one fresh large page would each clear one, so neighbouring blocks are far
  // apart in the order.
  std::vector<ByteCopy> blocks;
  for (std::size_t first = 0; first < os::large_page_size; first += 2 * block_size) {
    for (const ByteCopy& copy : copies) {
      for (std::size_t offset = first; offset < copy.size; offset += os::large_page_size) {
        blocks.push_back({copy.target + offset, copy.source + offset,
                          std::min(2 * block_size, copy.size - offset)});
      }
    }
  }
  share_out(blocks.size(), [&](std::size_t index) {
    os::copy_past_caches(blocks[index].target, blocks[index].source, blocks[index].size);
  });
}

void share_out(std::size_t count, const std::function<void(std::size_t)>& job) {
  if (CopyPool* pool = count > 1 ? CopyPool::acquire() : nullptr) return pool->run(count, job);
  for (std::size_t index = 0; index < count; ++index) job(index);
}

}  // namespace surefoot
