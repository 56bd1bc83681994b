#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "hal/backend.hpp"
#include "platform/threads.hpp"
#include "runtime/event_thread.hpp"
#include "runtime/queue.hpp"

namespace surefoot {

struct Task {
  Operation operation;
  Timed timed = Timed::no;
  std::shared_ptr<Event> event;                          ///< Null if nobody will ask.
  std::shared_ptr<const BuildReport>* report = nullptr;  ///< Filled before `event` completes.
};

/// A queue's operations that cannot join the stream yet. Under the scheduler's lock.
struct QueueState {
  Order order = Order::in_order;
  Timed timed = Timed::no;
  std::deque<Task> held;
};

/// Merges a context's queues into its backend's one stream.
///
/// The stream runs in order, so a task may join it as soon as all that it waits for has joined or
/// ended: only user events hold anything back. No thread stands between the program and the
/// backend. Whichever thread needs progress drives the backend, one at a time and without the lock.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  static std::shared_ptr<Scheduler> start(std::unique_ptr<Backend> backend);

  /// An error once the context has failed, or in a forked child.
  Result<void> check_usable();
  /// Precedes every allocation, and waits if many are pending.
  Result<HostMemory> shareable_memory(std::uint64_t size);

  /// Without a lane the operation joins the stream at once.
  Result<std::shared_ptr<Event>> enqueue(const std::shared_ptr<QueueState>& lane,
                                         Operation operation,
                                         std::shared_ptr<const BuildReport>* report = nullptr);
  /// Appends a command whose end nobody waits for. It never blocks, so destructors may call it.
  void post(Command command) noexcept;

  // Event's operations.
  int status(Event& event);
  Result<void> wait(Event& event);
  Result<void> when(Event& event, int status, Event::Callback callback);
  Result<void> finish(Event& event, int status);

 private:
  using Lock = std::unique_lock<std::mutex>;

  explicit Scheduler(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}
  ~Scheduler();

  bool tick();
  void advance(Lock& lock);
  void drive_until(Lock& lock, const std::function<bool()>& done);
  void drive(Lock& lock, Deadline deadline);
  Result<void> exchange_with_backend(Lock& lock, Deadline deadline);
  void complete_oldest(const Completion& completion);
  void fail(const Error& error);
  void let_go_of_ended(Lock& lock);

  void join_stream(Task task);
  bool release_from(QueueState& lane);
  void release_held();
  void end(Task task, int status);
  void set_status(Event& event, int status);

  const std::unique_ptr<Backend> backend_;
  const os::ProcessMark owner_;
  std::shared_ptr<EventThread> event_thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool driving_ = false;
  std::deque<Task> stream_;    // Only the driving thread removes from it.
  std::size_t submitted_ = 0;  // How many of `stream_`, from its front, the backend has seen.
  std::uint64_t allocating_bytes_ = 0;  // By the commands in `stream_`.
  std::vector<std::shared_ptr<QueueState>> holding_lanes_;
  std::vector<Task> ended_;  // Their destructors run the program's code, so never under the lock.
  unsigned letting_go_ = 0;
  std::uint64_t last_end_ns_ = 0;
  std::optional<Error> failure_;
};

}  // namespace surefoot
