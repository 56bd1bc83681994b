#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "backends/opencl/opencl.hpp"
#include "backends/opencl/pace.hpp"
#include "hal/backend.hpp"

namespace surefoot::driver {

/// A command that the driver has accepted.
struct Pending {
  bool is_running = false;  ///< The driver has work for it that is not known to be done.
  bool is_brief = false;
  bool refusable = false;
  Timed timed = Timed::no;
  OwnedEvent event;  ///< A running launch may have none.
  std::optional<Pace::Key> launch;
  std::uint64_t submitted_ns = 0;
  std::vector<Timepoint> after;
  Completion completion;
};

/// Whether every command gets an event.
enum class Events { always, sparingly };

/// Finds out when the commands on one of the driver's in-order queues end.
///
/// An event can cost as much as a launch. So, if it may spare them, it learns of a launch's end
/// from a later command's event or from clFinish, provided that only brief commands lie between.
class Tracker {
 public:
  Tracker(OwnedQueue queue, Events events, Pace& pace)
      : queue_(std::move(queue)), events_(events), pace_(pace) {}

  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
  /// Waits for all commands, and goes on with another queue.
  Result<void> replace_queue(OwnedQueue queue);

  /// Precedes putting `command` on the queue; `add` follows. If the result is already running, it
  /// is a launch that is to get no event.
  Result<Pending> prepare(const Command& command, const Submission& how);
  void add(Pending pending);

  [[nodiscard]] bool is_empty() const { return pending_.empty(); }
  [[nodiscard]] bool is_running() const { return running_ != 0; }
  [[nodiscard]] bool runs_only_brief_commands() const { return running_long_ == 0; }
  /// How many commands `take_oldest` has returned.
  [[nodiscard]] std::uint64_t taken() const { return taken_; }
  [[nodiscard]] const Pending& oldest() const { return pending_.front(); }
  /// Of the oldest command, which has ended.
  Completion take_oldest();

  /// An event that ends no sooner than the first `count` commands. Null if they have ended.
  Result<cl_event> event_after(std::uint64_t count);
  /// Makes sure that all commands will run, and that `poll` will hear of their end.
  Result<void> watch();
  /// Notes the commands that have ended, up to the next event. An `eager` poll always asks.
  Result<void> poll(bool eager);
  /// Waits until the oldest running command has ended.
  Result<void> block();
  /// After `watch`: has the driver call `function` when `poll` next has news. It may fail to.
  void call_at_next_event(void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data);
  Result<void> flush();

 private:
  using Iterator = std::deque<Pending>::iterator;

  [[nodiscard]] Iterator first_with_event(const Iterator& from);
  Result<void> add_marker();
  Result<void> look_at(const Iterator& watched, cl_int status_of_wait);
  void note_ended(Iterator end);
  void add_times(Pending& pending);

  OwnedQueue queue_;
  Events events_;
  Pace& pace_;
  std::deque<Pending> pending_;
  std::uint64_t taken_ = 0;
  std::size_t ended_ = 0;  // How many of `pending_`, from its front, are known to have.
  std::size_t running_ = 0;
  std::size_t running_long_ = 0;
  std::size_t unwatched_ = 0;       // The running launches that no event follows.
  std::uint64_t has_callback_ = 0;  // The number of the last command that was given one.
  unsigned skipped_polls_ = 0;
  std::uint64_t last_seen_ns_ = 0;
  std::uint64_t last_end_ns_ = 0;
  bool unflushed_ = false;
};

}  // namespace surefoot::driver
