#include "verify/check_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "platform/machine.hpp"

namespace surefoot::verify {

class CheckPool::Threads {
 public:
  Threads(Session::Open open_engine, Session::Open open_scalar_engine)
      : open_engine_(std::move(open_engine)), open_scalar_engine_(std::move(open_scalar_engine)) {}
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  ~Threads() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_all();
    for (Worker& worker : workers_) worker.thread.join();
  }

  bool add(Job job, bool is_urgent) {
    const std::scoped_lock lock(mutex_);
    workers_.remove_if([](Worker& worker) {
      if (worker.has_ended) worker.thread.join();
      return worker.has_ended;
    });
    // Compiling takes most of a check's time, and one core.
    static const unsigned most = std::clamp(os::usable_cores() / 2, 1U, 6U);
    if (urgent_.size() + others_.size() >= idle_ && running_ < (is_urgent ? most : 1)) {
      Worker& worker = workers_.emplace_back();
      try {
        worker.thread = os::start_thread("surefoot-verify", [this, &worker] { serve(worker); });
        ++running_;
      } catch (const std::system_error&) {
        workers_.pop_back();
        if (running_ == 0) return false;
      }
    }
    (is_urgent ? urgent_ : others_).push_back(std::move(job));
    wake_.notify_one();
    return true;
  }

 private:
  struct Worker {
    std::thread thread;
    bool has_ended = false;
  };

  void serve(Worker& worker) {
    {
      Session engine(open_engine_);
      Session scalar_engine(open_scalar_engine_);
      while (const Job job = take()) job(engine, scalar_engine);
    }
    const std::scoped_lock lock(mutex_);
    worker.has_ended = true;
  }

  /// Null when the thread is to end.
  Job take() {
    std::unique_lock lock(mutex_);
    ++idle_;
    const bool has_news = wake_.wait_for(lock, std::chrono::seconds(1), [&] {
      return is_closing_ || !urgent_.empty() || !others_.empty();
    });
    --idle_;
    if (!has_news || is_closing_) return --running_, nullptr;
    std::deque<Job>& jobs = urgent_.empty() ? others_ : urgent_;
    Job job = std::move(jobs.front());
    jobs.pop_front();
    return job;
  }

  Session::Open open_engine_;
  Session::Open open_scalar_engine_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> urgent_;
  std::deque<Job> others_;
  std::list<Worker> workers_;
  std::size_t running_ = 0;
  std::size_t idle_ = 0;
  bool is_closing_ = false;
};

CheckPool::CheckPool(Session::Open open_engine, Session::Open open_scalar_engine)
    : threads_(std::make_unique<Threads>(std::move(open_engine), std::move(open_scalar_engine))) {}

CheckPool::~CheckPool() {
  if (process_.inherited()) std::ignore = threads_.release();
}

bool CheckPool::add(Job job, bool is_urgent) {
  return threads_->add(std::move(job), is_urgent);
}

}  // namespace surefoot::verify
