#include "backends/cpu/background_jobs.hpp"

#include <system_error>

#include "platform/threads.hpp"
#include "support/log.hpp"

namespace surefoot::engine {

BackgroundJobs::~BackgroundJobs() {
  stop_.request_stop();
  for (std::thread& thread : threads_) thread.join();
}

void BackgroundJobs::post(Job job) {
  const std::scoped_lock lock(mutex_);
  try {
    if (jobs_.size() >= waiting_threads_ && threads_.size() < most_threads_)
      threads_.push_back(os::start_thread("surefoot-jit", [this] { work(); }));
  } catch (const std::system_error&) {
    most_threads_ = threads_.size();
  }
  if (threads_.empty()) return;
  jobs_.push_back(std::move(job));
  posted_.notify_one();
}

void BackgroundJobs::work() {
  const std::stop_token stop = stop_.get_token();
  while (true) {
    std::unique_lock lock(mutex_);
    ++waiting_threads_;
    posted_.wait(lock, stop, [&] { return !jobs_.empty(); });
    --waiting_threads_;
    if (stop.stop_requested()) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    try {
      job(stop);
    } catch (const std::bad_alloc&) {
      log(LogLevel::debug, "no memory to compile in the background");
    }
  }
}

}  // namespace surefoot::engine
