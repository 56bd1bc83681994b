#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace surefoot::engine {

/// Runs jobs that nothing depends on, oldest first, on threads that start when they are needed. If
/// none can start, or the object ends first, a job is dropped. Safe from any thread.
class BackgroundJobs {
 public:
  /// A job should return soon once a stop is requested.
  using Job = std::function<void(const std::stop_token&)>;

  explicit BackgroundJobs(unsigned most_threads) : most_threads_(most_threads) {}
  BackgroundJobs(const BackgroundJobs&) = delete;
  BackgroundJobs& operator=(const BackgroundJobs&) = delete;
  ~BackgroundJobs();

  void post(Job job);

 private:
  void work();

  unsigned most_threads_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Job> jobs_;
  std::size_t waiting_threads_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace surefoot::engine
