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
/// A chunk is this small a part of a thread's fair share of what is left.
constexpr std::uint64_t chunks_per_share = 8;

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
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(std::uint64_t begin, const Job& job) {
  if (begin == job.end) return;
  if (size_ == 1 || job.end - begin <= job.grain) return job.call(job.body, 0, begin, job.end);
  start_helpers();
  job_ = job;
  next_.store(begin, std::memory_order_relaxed);
  inside_.store(open_flag, std::memory_order_release);
  ++round_;
  if (sleepers_ != 0) os::futex_wake_all(round_);
  take_chunks(0);
  for (std::uint32_t left = inside_ -= open_flag; left != 0; left = inside_) {
    wait_for_change(inside_, left, caller_sleeps_);
  }
}

void ThreadPool::start_helpers() {
  try {
    while (helpers_.size() + 1 < size_) {
      const unsigned thread = helpers_.size() + 1;
      helpers_.push_back(os::start_thread("surefoot-cpu", [this, thread] { help(thread); }));
    }
  } catch (const std::system_error& error) {
    size_ = helpers_.size() + 1;
    log(LogLevel::warn, "the CPU engine could start only {} threads: {}", size_, error.what());
  }
}

void ThreadPool::help(unsigned thread) {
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
  const Job job = job_;
  std::uint64_t first = next_.load(std::memory_order_relaxed);
  while (first < job.end) {
    const std::uint64_t left = job.end - first;
    const std::uint64_t size = std::min(left, std::max(job.grain, left / size_ / chunks_per_share));
    if (next_.compare_exchange_weak(first, first + size, std::memory_order_relaxed)) {
      job.call(job.body, thread, first, first + size);
      first = next_.load(std::memory_order_relaxed);
    }
  }
}

}  // namespace surefoot::engine
