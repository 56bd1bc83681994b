#pragma once

#include <deque>
#include <optional>

#include "backends/opencl/opencl.hpp"
#include "backends/opencl/pace.hpp"
#include "hal/backend.hpp"

namespace surefoot::driver {

/// A command that the driver has accepted.
struct Pending {
  bool is_running = false;  ///< The driver has work for it that is not known to be done.
  OwnedEvent event;         ///< A running launch may have none.
  std::optional<Pace::Key> launch;
  Timed timed = Timed::no;
  std::uint64_t submitted_ns = 0;
  Completion completion;
};

/// Whether every command gets an event.
enum class Events { always, sparingly };

/// Finds out when the commands on one in-order queue end.
///
/// An event can cost as much as a launch. So, if it may spare them, it learns of a launch's end
/// from a later command's event or from clFinish, provided that only brief commands lie between.
class Tracker {
 public:
  explicit Tracker(Events events) : events_(events) {}

  [[nodiscard]] bool is_empty() const { return pending_.empty(); }

  /// Precedes putting `command` on the queue; `add` follows. If the result is already running, it
  /// is a launch that is to get no event.
  Result<Pending> prepare(cl_command_queue queue, const Command& command, Timed timed);
  void add(Pending pending);

  /// Of the oldest command, which must exist. Nothing if it is running and `deadline` has passed.
  Result<std::optional<Completion>> next(cl_command_queue queue, Deadline deadline);

  Result<void> flush(cl_command_queue queue);
  void forget_all() { pending_.clear(); }

 private:
  [[nodiscard]] bool is_brief(const Command& command, const Pending& pending) const;
  Result<bool> is_done(cl_command_queue queue, cl_event event, Deadline deadline);
  void note_ended(std::size_t count);
  void add_times(Pending& pending);

  Events events_;
  Pace pace_;
  std::deque<Pending> pending_;
  std::size_t running_ = 0;
  std::size_t unwatched_ = 0;  ///< The running launches that no event follows.
  std::uint64_t last_seen_ns_ = 0;
  std::uint64_t last_end_ns_ = 0;
  bool unflushed_ = false;
};

}  // namespace surefoot::driver
