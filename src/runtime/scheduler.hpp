#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "hal/backend.hpp"
#include "platform/threads.hpp"
#include "runtime/event.hpp"
#include "runtime/event_thread.hpp"
#include "runtime/queue.hpp"

namespace surefoot {

struct Task {
  Operation operation;
  QueueId queue = QueueId::context;
  std::shared_ptr<Event> event;        ///< Null if nobody will ask.
  Completion* outcome = nullptr;       ///< Filled before `event` completes.
  bool is_awaited = false;             ///< Whether its caller is still there to hear of a refusal.
  std::uint64_t allocated_behind = 0;  ///< Bytes, while it was the last in the stream.
  std::optional<Completion> completion;
};

/// A task that cannot join the stream until some events have joined it, or have ended.
struct HeldTask {
  Task task;
  std::size_t blockers = 0;
  std::list<HeldTask>::iterator place;
};

/// What the scheduler knows of one of the program's queues. Under its lock.
struct QueueState {
  QueueId id{};
  Order order = Order::in_order;
  Timed timed = Timed::no;
  std::uint8_t device = 0;
  /// Of held tasks: the last that all later ones wait for, and those that a marker must wait for.
  /// Some may have joined the stream since.
  std::shared_ptr<Event> barrier;
  std::vector<std::shared_ptr<Event>> unmarked;
  std::size_t prune_at = 0;
};

/// Feeds a context's queues into its backend's stream.
///
/// The stream takes effect as if in order, so a task may join it as soon as all that it waits for
/// has joined or ended: only user events hold anything back. A task is shown as complete only after
/// the events that it waited for. No thread stands between the program and the backend. Whichever
/// thread needs progress drives the backend, one at a time and without the lock.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  static std::shared_ptr<Scheduler> start(std::unique_ptr<Backend> backend, Refusals refusals);

  /// An error once the context has failed, or in a forked child.
  Result<void> check_usable();
  void when_lost(std::function<void(const std::string& message)> callback);

  [[nodiscard]] const DeviceInfo& device() const { return backend_->device(); }
  [[nodiscard]] std::shared_ptr<PinnedAllocator> pinned_allocator() const {
    return backend_->pinned_allocator();
  }

  /// Precedes every allocation, and waits if the program is far ahead of the device.
  Result<HostMemory> shareable_memory(const Allocate& allocate);

  /// Waits for the tasks that keep `object`, and for the launches in the stream that may reach it
  /// through a pointer.
  void await_users(const void* object);

  /// How many commands have failed alone for the loss of the engine's worker.
  [[nodiscard]] std::uint64_t losses() const { return losses_; }

  /// The queue that has the fewest users.
  QueueId claim_queue();
  void release_queue(QueueId queue);
  /// For a command that the program's next is likely to need: the program's queue if it has only
  /// one, since waiting for another queue takes a driver as long as a launch.
  QueueId nearest_queue();

  Result<std::shared_ptr<Event>> enqueue(QueueState& queue, Operation&& operation);
  /// For an operation that waits for no event. It joins the stream at once.
  Result<std::shared_ptr<Event>> enqueue(QueueId queue, Operation&& operation,
                                         Completion* outcome = nullptr);

  /// Appends a command whose end nobody waits for. It never blocks, so destructors may call it.
  void post(Command command) noexcept;

  // Event's operations.
  int status(Event& event);
  Result<void> wait(Event& event);
  Result<void> when(Event& event, int status, Event::Callback callback);
  Result<void> finish(Event& event, int status);

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// The tasks of one of the backend's queues. Only the driving thread removes any.
  struct Stream {
    std::deque<Task> tasks;
    std::size_t submitted = 0;  ///< How many of them, from the front, the driving thread has seen,
    std::size_t answered = 0;   ///< and how many of those are not waiting for the backend.
    std::uint64_t last_end_ns = 0;
    unsigned users = 0;
  };

  Scheduler(std::unique_ptr<Backend> backend, Refusals refusals)
      : backend_(std::move(backend)), refusals_(refusals) {}
  ~Scheduler();

  Result<std::shared_ptr<Event>> add(Task&& task, QueueState* queue);
  bool hold_if_blocked(Task& task, QueueState& queue);
  void release_dependants(Event& event);
  void join_or_fail(Task&& task);
  void join_stream(Task&& task);
  Result<void> await_acceptance(Lock& lock, QueueId queue, Event& event);

  bool tick();
  void advance(Lock& lock);
  void drive_until(Lock& lock, const std::function<bool()>& done);
  void drive(Lock& lock, Deadline deadline);
  Result<void> exchange_with_backend(Lock& lock, Deadline deadline);
  void submit_new(Lock& lock);
  bool complete_what_can(Lock& lock);
  void complete_oldest(Lock& lock, Stream& stream);
  void fail(const Error& error);
  void let_go_of_ended(Lock& lock);
  void end(Task& task, int status);
  void set_status(Event& event, int status);

  const std::unique_ptr<Backend> backend_;
  const Refusals refusals_;
  const os::ProcessMark owner_;
  std::shared_ptr<EventThread> event_thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool driving_ = false;
  bool backend_has_own_work_ = false;
  Deadline contended_until_{};
  PerQueue<Stream> streams_;
  QueueSet busy_;
  std::size_t stream_size_ = 0;
  std::deque<Task*> unsubmitted_;
  std::size_t in_backend_ = 0;
  unsigned program_queues_ = 0;
  QueueId last_program_queue_ = QueueId::first_program;
  std::uint64_t allocated_ahead_ = 0;
  std::list<HeldTask> held_;
  /// What ended tasks held. Its destructors run the program's code, so never under the lock.
  std::vector<std::shared_ptr<const void>> ended_;
  unsigned letting_go_ = 0;
  /// Of a command that failed alone. The next wait returns it, whatever that is for, since the
  /// program may take the end of a later command to mean that this one has its result.
  std::optional<Error> unheard_error_;
  std::atomic<std::uint64_t> losses_{0};
  std::optional<Error> failure_;
  std::function<void(const std::string&)> on_loss_;
};

}  // namespace surefoot
