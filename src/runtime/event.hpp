#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "support/error.hpp"

namespace surefoot {

class Scheduler;
struct HeldTask;

/// Nanoseconds on the clock of `now_ns`, in rising order.
struct EventTimes {
  std::uint64_t queued = 0;
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  std::uint64_t ended = 0;
};

/// The progress of a command, or a gate that the program opens itself. Statuses are OpenCL's:
/// CL_QUEUED, CL_SUBMITTED, CL_COMPLETE, or a negative error. They only ever fall.
class Event {
 public:
  using Callback = std::function<void(int status)>;

  Event(std::shared_ptr<Scheduler> scheduler, int status)
      : scheduler_(std::move(scheduler)), status_(status) {}

  /// Lets pending commands advance, without waiting for them.
  [[nodiscard]] int status();

  /// Returns when the event has ended, with its error if it failed. The objects that its command
  /// used have been let go by then.
  Result<void> wait();

  /// Calls `callback` once, on the context's own thread and with no lock held, when the status has
  /// fallen to `status` or below. It is passed `status`, or the error.
  Result<void> when(int status, Callback callback);

  /// Ends a user event with CL_COMPLETE or an error. A second call is CL_INVALID_OPERATION.
  Result<void> finish(int status);

  /// Meaningful once a command on a timed queue is complete.
  [[nodiscard]] const EventTimes& times() const { return times_; }

 private:
  friend class Scheduler;

  struct Watcher {
    int status;
    Callback callback;
  };

  std::shared_ptr<Scheduler> scheduler_;
  std::atomic<int> status_;
  EventTimes times_;  // This and what follows are under the scheduler's lock.
  std::vector<Watcher> watchers_;
  std::vector<HeldTask*> dependants_;
  std::unique_ptr<Error> error_;  // If its command alone failed.
  bool in_stream_ =
      false;  // Whatever joins the stream from now on takes effect after this command.
};

}  // namespace surefoot
