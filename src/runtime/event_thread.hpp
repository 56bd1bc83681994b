#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "support/clock.hpp"

namespace surefoot {

/// A context's own thread. It runs callbacks, and keeps commands moving while no thread of the
/// program waits for them. It sleeps when there is neither to do.
class EventThread {
 public:
  /// `tick` returns whether it should be called again. It is called with no lock held.
  static std::shared_ptr<EventThread> start(std::function<bool()> tick);

  /// Lets the thread end once it has run the callbacks that are due. Does not wait.
  void dismiss();

  /// Has `tick` called within a few milliseconds. Cheap enough for every command.
  void keep_ticking();

  void post(std::function<void()> callback);

  /// Waits for the callbacks posted so far, since programs expect theirs to have run when a wait
  /// returns. It gives up on a slow one, which may itself be waiting for the caller.
  void await_callbacks();

 private:
  void run(const std::function<bool()>& tick);
  void run_callbacks(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable callback_done_;
  std::atomic<bool> tick_wanted_{false};
  bool dismissed_ = false;
  std::deque<std::function<void()>> callbacks_;
  std::atomic<std::uint64_t> posted_{0};
  std::atomic<std::uint64_t> done_{0};
  Deadline waited_enough_ = no_deadline;  // For the callback that is running.
};

}  // namespace surefoot
