#include "backends/cpu/thread_pool.hpp"

#include <algorithm>
#include <system_error>

#include "platform/cpu.hpp"
#include "platform/futex.hpp"
#include "platform/threads.hpp"
#include "support/log.hpp"

namespace surefoot::engine {
namespace {

constexpr std::uint32_t open_flag = 1U << 31;
constexpr std::uint64_t spin_ns = 50'000;
/// A chunk is this small a part of what is left of a thread's slice.
constexpr std::uint64_t chunks_per_slice = 6;

std::uint64_t chunk_size(std::uint64_t left, std::uint64_t grain) {
  return std::min(left, std::max(grain, left / chunks_per_slice));
}

void wait_for_change(const std::atomic<std::uint32_t>& word, std::uint32_t seen,
                     std::atomic<std::uint32_t>& sleepers) {
  for (const std::uint64_t end = now_ns() + spin_ns; now_ns() < end;) {
    for (int spin = 0; spin < 16; ++spin) {
      if (word.load(std::memory_order_acquire) != seen) return;
      os::spin_pause();
    }
  }
  ++sleepers;
  while (word == seen) os::futex_wait(word, seen, no_deadline);
  --sleepers;
}

}  // namespace

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++round_;
  os::futex_wake_all(round_);
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(std::uint64_t begin, const Task& task) {
  if (begin == task.end) return;
  if (size_ == 1 || task.end - begin <= task.grain) return task.call(task.body, 0, begin, task.end);
  while (is_taken_.exchange(true, std::memory_order_acquire)) {
    const std::uint64_t last = begin + chunk_size((task.end - begin - 1) / size_ + 1, task.grain);
    task.call(task.body, 0, begin, last);
    if (last == task.end) return;
    begin = last;
  }
  run_on_all(begin, task);
  is_taken_.store(false, std::memory_order_release);
}

void ThreadPool::run_on_all(std::uint64_t begin, const Task& task) {
  start_workers();
  task_ = task;
  const std::uint64_t share = (task.end - begin) / size_;
  const std::uint64_t longer_slices = (task.end - begin) % size_;
  for (unsigned thread = 0; thread < size_; ++thread) {
    slices_[thread].next.store(begin, std::memory_order_relaxed);
    slices_[thread].end = begin += share + (thread < longer_slices ? 1 : 0);
  }
  inside_.store(open_flag, std::memory_order_release);
  ++round_;
  if (sleepers_ != 0) os::futex_wake_all(round_);
  take_chunks(0);
  for (std::uint32_t left = inside_ -= open_flag; left != 0; left = inside_) {
    wait_for_change(inside_, left, caller_sleeps_);
  }
}

void ThreadPool::start_workers() {
  try {
    while (workers_.size() + 1 < size_) {
      const unsigned thread = workers_.size() + 1;
      workers_.push_back(os::start_thread("surefoot-cpu", [this, thread] { work(thread); }));
    }
  } catch (const std::system_error& error) {
    size_ = workers_.size() + 1;
    log(LogLevel::warn, "the CPU engine could start only {} threads: {}", size(), error.what());
  }
}

void ThreadPool::work(unsigned thread) {
  while (true) {
    const std::uint32_t round = round_;
    if (stopping_) return;
    std::uint32_t state = inside_;
    while ((state & open_flag) != 0 && !inside_.compare_exchange_weak(state, state + 1)) {
    }
    if ((state & open_flag) != 0) {
      take_chunks(thread);
      if (--inside_ == 0 && caller_sleeps_ != 0) os::futex_wake_all(inside_);
    }
    wait_for_change(round_, round, sleepers_);
  }
}

void ThreadPool::take_chunks(unsigned thread) {
  const Task task = task_;
  const unsigned size = size_;
  for (unsigned turn = 0; turn < size; ++turn) {
    Slice& slice = slices_[(thread + turn) % size];
    std::uint64_t first = slice.next.load(std::memory_order_relaxed);
    while (first < slice.end) {
      const std::uint64_t last = first + chunk_size(slice.end - first, task.grain);
      if (slice.next.compare_exchange_weak(first, last, std::memory_order_relaxed)) {
        task.call(task.body, thread, first, last);
        first = slice.next.load(std::memory_order_relaxed);
      }
    }
  }
}

}  // namespace surefoot::engine
