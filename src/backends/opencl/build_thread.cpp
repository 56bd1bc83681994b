#include "backends/opencl/build_thread.hpp"

#include "platform/threads.hpp"

namespace surefoot::driver {

BuildThread::~BuildThread() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BuildThread::start(Build build) {
  ++untaken_;
  const std::scoped_lock lock(mutex_);
  try {
    if (!thread_.joinable()) thread_ = os::start_thread("surefoot-build", [this] { run(); });
  } catch (const std::system_error& /*threads have run out*/) {
    ended_.push_back({build.program, builder_(*build.source)});
    return;
  }
  waiting_.push_back(std::move(build));
  changed_.notify_all();
}

std::optional<BuildThread::Outcome> BuildThread::take() {
  if (untaken_ == 0) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (ended_.empty()) return std::nullopt;
  Outcome outcome = std::move(ended_.front());
  ended_.pop_front();
  --untaken_;
  return outcome;
}

void BuildThread::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.empty(); });
}

void BuildThread::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const Build build = waiting_.front();
    lock.unlock();
    auto built = builder_(*build.source);
    lock.lock();
    waiting_.pop_front();
    ended_.push_back({build.program, std::move(built)});
    changed_.notify_all();
    doorbell_.ring();
  }
}

}  // namespace surefoot::driver
