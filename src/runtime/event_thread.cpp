#include "runtime/event_thread.hpp"

#include <utility>

#include "platform/threads.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

constexpr auto tick_period = 2ms;
constexpr auto patience_with_a_callback = 100ms;

thread_local bool is_event_thread = false;

}  // namespace

std::shared_ptr<EventThread> EventThread::start(std::function<bool()> tick) {
  auto event_thread = std::make_shared<EventThread>();
  // Detached, because a callback may release the context, and a program may exit without doing so.
  os::start_thread("surefoot", [event_thread, tick = std::move(tick)] {
    event_thread->run(tick);
  }).detach();
  return event_thread;
}

void EventThread::dismiss() {
  const std::scoped_lock lock(mutex_);
  dismissed_ = true;
  work_.notify_one();
}

void EventThread::keep_ticking() {
  if (tick_wanted_.load() || tick_wanted_.exchange(true)) return;
  const std::scoped_lock lock(mutex_);
  work_.notify_one();
}

void EventThread::post(std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  callbacks_.push_back(std::move(callback));
  ++posted_;
  work_.notify_one();
}

void EventThread::await_callbacks() {
  const std::uint64_t due = posted_;
  if (done_ >= due || is_event_thread) return;
  std::unique_lock lock(mutex_);
  const Deadline at_the_latest = Clock::now() + 10 * patience_with_a_callback;
  while (done_ < due && Clock::now() < std::min(waited_enough_, at_the_latest)) {
    callback_done_.wait_for(lock, patience_with_a_callback / 4);
  }
}

void EventThread::run(const std::function<bool()>& tick) {
  is_event_thread = true;
  const auto urgent = [&] { return dismissed_ || !callbacks_.empty(); };
  std::unique_lock lock(mutex_);
  while (!dismissed_ || !callbacks_.empty()) {
    work_.wait(lock, [&] { return urgent() || tick_wanted_; });
    work_.wait_for(lock, tick_period, urgent);
    run_callbacks(lock);
    if (!tick_wanted_.exchange(false)) continue;
    lock.unlock();
    if (tick()) tick_wanted_ = true;
    lock.lock();
  }
}

void EventThread::run_callbacks(std::unique_lock<std::mutex>& lock) {
  // Only those due now, so that callbacks that post callbacks cannot starve the ticks.
  for (std::size_t count = callbacks_.size(); count != 0; --count) {
    std::function<void()> callback = std::move(callbacks_.front());
    callbacks_.pop_front();
    waited_enough_ = Clock::now() + patience_with_a_callback;
    lock.unlock();
    try {
      std::exchange(callback, nullptr)();
    } catch (const std::exception& thrown) {
      log(LogLevel::warn, "an event's callback threw an exception: {}", thrown.what());
    }
    lock.lock();
    waited_enough_ = no_deadline;
    ++done_;
    callback_done_.notify_all();
  }
}

}  // namespace surefoot
