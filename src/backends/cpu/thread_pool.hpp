#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace surefoot::engine {

/// Shares a range of numbered units among threads, in chunks that shrink as the range runs out.
/// Each thread starts on the same slice of every range, whose data its cache may still hold, and
/// then helps with the others'. The caller takes chunks in rising order, so a unit may wait for an
/// earlier. Its threads start when first needed, and sleep soon after each task.
class ThreadPool {
 public:
  /// The calling thread counts as one, and has the number 0.
  explicit ThreadPool(unsigned threads) : size_(threads), slices_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] unsigned size() const { return size_; }

  /// Calls `body(thread, first, last)` on chunks that cover [begin, end) once, and returns when all
  /// are done. Only the last of a slice has under `grain` units. A caller that finds the pool taken
  /// works alone until it is free.
  template <typename Body>
  void share(std::uint64_t begin, std::uint64_t end, std::uint64_t grain, const Body& body) {
    const auto call = [](const void* self, unsigned thread, std::uint64_t first,
                         std::uint64_t last) {
      (*static_cast<const Body*>(self))(thread, first, last);
    };
    run(begin, {call, &body, end, grain});
  }

 private:
  struct Task {
    void (*call)(const void* body, unsigned thread, std::uint64_t first, std::uint64_t last);
    const void* body;
    std::uint64_t end;
    std::uint64_t grain;
  };

  struct alignas(64) Slice {
    std::atomic<std::uint64_t> next{0};
    std::uint64_t end = 0;
  };

  void run(std::uint64_t begin, const Task& task);
  void run_on_all(std::uint64_t begin, const Task& task);
  void start_workers();
  void work(unsigned thread);
  void take_chunks(unsigned thread);

  std::atomic<unsigned> size_;
  std::atomic<bool> is_taken_{false};
  std::vector<std::thread> workers_;
  Task task_{};
  std::vector<Slice> slices_;
  std::atomic<bool> stopping_{false};

  /// Counts the tasks. Workers wait for it to change.
  alignas(64) std::atomic<std::uint32_t> round_{0};
  std::atomic<std::uint32_t> sleepers_{0};
  /// Whether the task is open, and how many workers are in it. One that is late is not waited for.
  alignas(64) std::atomic<std::uint32_t> inside_{0};
  std::atomic<std::uint32_t> caller_sleeps_{0};
};

}  // namespace surefoot::engine
