#include "runtime/scheduler.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <span>

#include "platform/streams.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// The driving thread comes back this often, to submit what other threads have added,
constexpr auto longest_turn = 2ms;
/// or this often, for a while after one has.
constexpr auto contended_turn = 25us;
constexpr auto contention_lasts = 100ms;
/// Past this many tasks in the stream, `enqueue` waits until half of them have ended.
constexpr std::size_t longest_stream = 8192;
/// A buffer is freed when its last command ends. A loop that makes temporaries would hold them all
/// at once, if it could run far ahead of the device.
constexpr std::uint64_t most_allocated_ahead = std::uint64_t{32} << 20;
/// A launch that has been first in its queue for this long has not been refused.
constexpr auto longest_refusal = 1s;

class Unlocked {
 public:
  explicit Unlocked(std::unique_lock<std::mutex>& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  std::unique_lock<std::mutex>& lock_;
};

Error inherited_context() {
  return {Fault::caller, CL_INVALID_CONTEXT,
          "this context belongs to the parent process; a forked child must create its own"};
}

}  // namespace

std::shared_ptr<Scheduler> Scheduler::start(std::unique_ptr<Backend> backend, Refusals refusals) {
  // In a forked child its locks may be held for ever, and its workers are the parent's.
  std::shared_ptr<Scheduler> scheduler(new Scheduler(std::move(backend), refusals),
                                       [](Scheduler* self) {
                                         if (!self->owner_.inherited()) delete self;
                                       });
  scheduler->event_thread_ = EventThread::start([weak = std::weak_ptr(scheduler)] {
    const auto self = weak.lock();
    return self && self->tick();
  });
  return scheduler;
}

Scheduler::~Scheduler() {
  if (event_thread_) event_thread_->dismiss();
}

Result<void> Scheduler::check_usable() {
  if (owner_.inherited()) return inherited_context();
  const Lock lock(mutex_);
  if (failure_) return *failure_;
  return {};
}

void Scheduler::when_lost(std::function<void(const std::string& message)> callback) {
  const Lock lock(mutex_);
  on_loss_ = std::move(callback);
}

Result<HostMemory> Scheduler::shareable_memory(const Allocate& allocate) {
  SUREFOOT_TRY(check_usable());
  Lock lock(mutex_);
  // In shared virtual memory, a running kernel may be waiting for the host.
  const Deadline limit = allocate.address != 0 ? Clock::now() + 1s : no_deadline;
  drive_until(lock,
              [&] { return allocated_ahead_ <= most_allocated_ahead || Clock::now() > limit; });
  if (auto& tasks = streams_[last_program_queue_].tasks; !tasks.empty()) {
    tasks.back().allocated_behind += allocate.size;
    allocated_ahead_ += allocate.size;
  }
  lock.unlock();
  if (auto memory = backend_->shareable_memory(allocate)) return memory;
  // Buffers that pending commands still hold may be in the way.
  lock.lock();
  drive_until(lock, [&] { return stream_size_ == 0; });
  lock.unlock();
  return backend_->shareable_memory(allocate);
}

void Scheduler::await_users(const void* object) {
  if (owner_.inherited()) return;
  const auto keeps = [&](const Task& task) {
    return std::ranges::any_of(task.operation.uses,
                               [&](const auto& used) { return used.get() == object; });
  };
  const auto may_use = [&](const Task& task) {
    const auto& command = task.operation.command;
    const auto* launch = command ? std::get_if<Launch>(&*command) : nullptr;
    return (launch != nullptr && launch->reachable) || keeps(task);
  };
  std::vector<std::shared_ptr<Event>> users;  // They go after the lock.
  Lock lock(mutex_);
  for (const QueueId queue : busy_) {
    const auto& tasks = streams_[queue].tasks;
    const auto last = std::find_if(tasks.rbegin(), tasks.rend(), may_use);
    if (last != tasks.rend()) users.push_back(last->event);
  }
  for (const HeldTask& held : held_) {
    if (keeps(held.task)) users.push_back(held.task.event);
  }
  for (const auto& user : users) drive_until(lock, [&] { return user->status_ <= CL_COMPLETE; });
}

QueueId Scheduler::claim_queue() {
  const Lock lock(mutex_);
  const auto programs =
      std::span(streams_).subspan(static_cast<std::size_t>(QueueId::first_program));
  Stream& stream = *std::ranges::min_element(
      programs, {}, [](const Stream& one) { return std::pair(one.users, one.tasks.size()); });
  ++stream.users;
  ++program_queues_;
  return static_cast<QueueId>(&stream - streams_.data());
}

void Scheduler::release_queue(QueueId queue) {
  if (owner_.inherited()) return;
  const Lock lock(mutex_);
  --streams_[queue].users;
  --program_queues_;
}

QueueId Scheduler::nearest_queue() {
  if (owner_.inherited()) return QueueId::context;
  const Lock lock(mutex_);
  return program_queues_ == 1 && streams_[last_program_queue_].users == 1 ? last_program_queue_
                                                                          : QueueId::context;
}

Result<std::shared_ptr<Event>> Scheduler::enqueue(QueueState& queue, Operation&& operation) {
  if (queue.timed == Timed::yes) operation.timed = Timed::yes;
  operation.device = queue.device;
  return add({std::move(operation), queue.id}, &queue);
}

Result<std::shared_ptr<Event>> Scheduler::enqueue(QueueId queue, Operation&& operation,
                                                  Completion* outcome) {
  return add({std::move(operation), queue, nullptr, outcome}, nullptr);
}

Result<std::shared_ptr<Event>> Scheduler::add(Task&& task, QueueState* queue) {
  if (owner_.inherited()) return inherited_context();
  auto event = task.event = std::make_shared<Event>(shared_from_this(), CL_QUEUED);
  if (task.operation.timed == Timed::yes) event->times_.queued = now_ns();

  Lock lock(mutex_);
  if (stream_size_ > longest_stream) {
    drive_until(lock, [&] { return stream_size_ <= longest_stream / 2; });
  }
  if (failure_) return *failure_;
  if (queue == nullptr || !hold_if_blocked(task, *queue)) {
    const QueueId id = task.queue;
    const bool is_awaited = task.operation.refusable && refusals_ == Refusals::returned;
    task.is_awaited = is_awaited;
    join_or_fail(std::move(task));
    if (is_awaited && event->in_stream_) SUREFOOT_TRY(await_acceptance(lock, id, *event));
  }
  if (driving_) contended_until_ = Clock::now() + contention_lasts;
  advance(lock);
  return event;
}

/// If the task must wait, it is moved among the held ones.
bool Scheduler::hold_if_blocked(Task& task, QueueState& queue) {
  const auto is_ahead = [](const std::shared_ptr<Event>& event) {
    return event->in_stream_ || event->status_ <= CL_COMPLETE;
  };
  std::vector<Event*> blockers;
  const auto wait_for = [&](const std::shared_ptr<Event>& event) {
    if (event && !is_ahead(event)) blockers.push_back(event.get());
  };
  std::ranges::for_each(task.operation.after, wait_for);
  wait_for(queue.barrier);
  if (task.operation.waits_for_earlier) {
    std::ranges::for_each(queue.unmarked, wait_for);
    queue.unmarked.clear();
  }
  if (blockers.empty()) return false;

  if (queue.order == Order::in_order || task.operation.holds_later) {
    queue.barrier = task.event;
  } else {
    if (queue.unmarked.size() >= queue.prune_at) {
      std::erase_if(queue.unmarked, is_ahead);
      queue.prune_at = 2 * queue.unmarked.size() + 16;
    }
    queue.unmarked.push_back(task.event);
  }
  HeldTask& held = held_.emplace_back(HeldTask{std::move(task), blockers.size()});
  held.place = std::prev(held_.end());
  for (Event* blocker : blockers) blocker->dependants_.push_back(&held);
  return true;
}

/// Moves on each task that `event` alone held back, and each that those did.
void Scheduler::release_dependants(Event& event) {
  std::deque<HeldTask*> unblocked(event.dependants_.begin(), event.dependants_.end());
  event.dependants_.clear();
  for (; !unblocked.empty(); unblocked.pop_front()) {
    HeldTask& held = *unblocked.front();
    if (--held.blockers != 0) continue;
    const std::vector<HeldTask*> next = std::exchange(held.task.event->dependants_, {});
    unblocked.insert(unblocked.end(), next.begin(), next.end());
    join_or_fail(std::move(held.task));
    held_.erase(held.place);
  }
}

void Scheduler::join_or_fail(Task&& task) {
  const auto has_failed = [](const auto& event) { return event->status_ < CL_COMPLETE; };
  if (std::ranges::any_of(task.operation.after, has_failed)) {
    end(task, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  } else {
    join_stream(std::move(task));
  }
}

void Scheduler::join_stream(Task&& task) {
  if (Event* event = task.event.get()) {
    event->in_stream_ = true;
    if (task.operation.timed == Timed::yes) event->times_.submitted = now_ns();
    set_status(*event, CL_SUBMITTED);
  }
  if (task.queue >= QueueId::first_program) last_program_queue_ = task.queue;
  busy_.insert(task.queue);
  ++stream_size_;
  unsubmitted_.push_back(&streams_[task.queue].tasks.emplace_back(std::move(task)));
  event_thread_->keep_ticking();
}

/// Waits for the task that has just joined `queue`, but not all through a long launch. A refusal
/// that comes after that, as when the worker had to be restarted, fails the program's next wait.
Result<void> Scheduler::await_acceptance(Lock& lock, QueueId queue, Event& event) {
  auto& tasks = streams_[queue].tasks;
  const bool is_launch = std::holds_alternative<Launch>(*tasks.back().operation.command);
  Deadline accepted = no_deadline;
  drive_until(lock, [&] {
    if (event.status_ <= CL_COMPLETE) return true;
    if (!is_launch || tasks.front().event.get() != &event) return false;
    accepted = std::min(accepted, Clock::now() + longest_refusal);
    if (Clock::now() < accepted) return false;
    tasks.front().is_awaited = false;
    return true;
  });
  if (event.status_ >= CL_COMPLETE) return {};
  return event.error_ ? *event.error_ : *failure_;
}

void Scheduler::post(Command command) noexcept {
  if (owner_.inherited()) return;
  Task task{{.command = std::move(command)}};
  const Lock lock(mutex_);
  if (!failure_) join_stream(std::move(task));
}

int Scheduler::status(Event& event) {
  if (event.status_ <= CL_COMPLETE) return event.status_;
  if (owner_.inherited()) return CL_INVALID_CONTEXT;
  Lock lock(mutex_);
  advance(lock);
  return event.status_;
}

Result<void> Scheduler::wait(Event& event) {
  if (owner_.inherited())
    return event.status_ == CL_COMPLETE ? Result<void>() : inherited_context();
  Lock lock(mutex_);
  drive_until(lock, [&] { return event.status_ <= CL_COMPLETE; });
  // Bounded, because the caller may be one of the destructors that it would wait for.
  changed_.wait_for(lock, 100ms, [&] { return letting_go_ == 0; });
  const int status = event.status_;
  const std::optional<Error> failure = status == CL_COMPLETE ? std::nullopt
                                       : event.error_        ? *event.error_
                                                             : failure_;
  const std::optional<Error> unheard = std::exchange(unheard_error_, std::nullopt);
  lock.unlock();
  event_thread_->await_callbacks();
  if (status == CL_COMPLETE) return unheard ? Result<void>(*unheard) : Result<void>();
  if (failure && failure->code == status) return *failure;
  return Error{Fault::caller, status, "a user event that was waited for has failed"};
}

Result<void> Scheduler::when(Event& event, int status, Event::Callback callback) {
  if (owner_.inherited()) return inherited_context();
  const Lock lock(mutex_);
  event.watchers_.push_back({status, std::move(callback)});
  set_status(event, event.status_);
  return {};
}

Result<void> Scheduler::finish(Event& event, int status) {
  if (owner_.inherited()) return inherited_context();
  Lock lock(mutex_);
  if (event.status_ <= CL_COMPLETE) {
    return Error{Fault::caller, CL_INVALID_OPERATION, "the user event has already ended"};
  }
  set_status(event, status);
  if (!failure_) release_dependants(event);
  changed_.notify_all();
  advance(lock);
  return {};
}

bool Scheduler::tick() {
  Lock lock(mutex_);
  advance(lock);
  return stream_size_ != 0 || backend_has_own_work_;
}

void Scheduler::advance(Lock& lock) {
  driving_ ? let_go_of_ended(lock) : drive(lock, no_waiting);
}

void Scheduler::drive_until(Lock& lock, const std::function<bool()>& done) {
  while (!done()) {
    if (driving_ || stream_size_ == 0) {
      changed_.wait(lock);
    } else {
      const Deadline now = Clock::now();
      drive(lock, now < contended_until_ ? now + contended_turn : now + longest_turn);
    }
  }
}

void Scheduler::drive(Lock& lock, Deadline deadline) {
  driving_ = true;
  try {
    if (const auto exchanged = exchange_with_backend(lock, deadline); !exchanged) {
      fail(exchanged.error());
    }
  } catch (const std::exception& thrown) {
    fail({Fault::internal, CL_OUT_OF_HOST_MEMORY, thrown.what()});
  }
  driving_ = false;
  changed_.notify_all();
  let_go_of_ended(lock);
}

/// Submits all that is new, then takes completions: the first until `deadline`, the rest if ready.
Result<void> Scheduler::exchange_with_backend(Lock& lock, Deadline deadline) {
  if (failure_) return {};
  submit_new(lock);
  if (complete_what_can(lock)) deadline = no_waiting;
  for (bool looks = in_backend_ != 0 || backend_has_own_work_; looks; looks = in_backend_ != 0) {
    auto next = [&] {
      const Unlocked unlocked(lock);
      return backend_->wait(std::exchange(deadline, no_waiting));
    }();
    SUREFOOT_TRY(next);
    std::optional<Completion>& completion = *next;
    if (!completion) break;
    --in_backend_;
    Stream& stream = streams_[completion->queue];
    while (!stream.tasks[stream.answered].operation.command) ++stream.answered;
    Task& task = stream.tasks[stream.answered++];
    task.completion = std::move(completion);
    complete_what_can(lock);
  }
  backend_has_own_work_ = backend_->has_own_work();
  if (backend_has_own_work_) event_thread_->keep_ticking();
  return {};
}

void Scheduler::submit_new(Lock& lock) {
  while (!unsubmitted_.empty()) {
    const Task& task = *unsubmitted_.front();
    unsubmitted_.pop_front();
    ++streams_[task.queue].submitted;
    if (!task.operation.command) continue;
    ++in_backend_;
    const Submission how{.queue = task.queue,
                         .timed = task.operation.timed,
                         .refusable = task.is_awaited,
                         .alone = program_queues_ <= 1,
                         .device = task.operation.device};
    const Unlocked unlocked(lock);
    backend_->submit(*task.operation.command, how);
  }
}

/// Ends the tasks that wait for nothing more, and says whether there was one.
bool Scheduler::complete_what_can(Lock& lock) {
  const auto is_ready = [](const Task& task) {
    return (task.completion || !task.operation.command) &&
           std::ranges::all_of(task.operation.after,
                               [](const auto& event) { return event->status_ <= CL_COMPLETE; });
  };
  bool has_ended_any = false;
  for (bool looks = true; std::exchange(looks, false);) {
    for (const QueueId queue : busy_) {
      Stream& stream = streams_[queue];
      while (stream.submitted != 0 && is_ready(stream.tasks.front())) {
        complete_oldest(lock, stream);
        looks = has_ended_any = true;
      }
      if (stream.tasks.empty()) busy_.erase(queue);
    }
  }
  return has_ended_any;
}

void Scheduler::complete_oldest(Lock& lock, Stream& stream) {
  Task& task = stream.tasks.front();
  const Completion& completion = task.completion ? *task.completion : task.completion.emplace();
  // Queues report in any order, but output must follow the order of the events.
  if (!completion.printed.empty()) {
    const Unlocked unlocked(lock);
    os::write_stdout(completion.printed);
  }
  if (task.outcome != nullptr) *task.outcome = completion;
  if (task.operation.timed == Timed::yes) {
    // A device's clock is only roughly aligned with ours. Its durations are kept exactly.
    EventTimes& times = task.event->times_;
    times.started = std::max({completion.start_ns, times.submitted, stream.last_end_ns});
    for (const auto& earlier : task.operation.after) {
      times.started = std::max(times.started, earlier->times_.ended);
    }
    times.ended =
        times.started + (completion.end_ns - std::min(completion.start_ns, completion.end_ns));
    stream.last_end_ns = times.ended;
  }
  const int status = completion.error ? completion.error->code : CL_COMPLETE;
  if (completion.error && task.event) {
    task.event->error_ = std::make_unique<Error>(*completion.error);
  }
  if (completion.error && !task.is_awaited && !unheard_error_) unheard_error_ = completion.error;
  if (completion.error && completion.error->fault == Fault::internal) ++losses_;
  allocated_ahead_ -= task.allocated_behind;
  end(task, status);
  stream.tasks.pop_front();
  --stream.submitted;
  stream.answered -= stream.answered != 0 ? 1 : 0;
  --stream_size_;
}

void Scheduler::fail(const Error& error) {
  const std::string message =
      error.fault == Fault::device || error.fault == Fault::wrong_result
          ? fmt::format(
                "{} failed while {}. The context is lost. Run `surefoot doctor` to learn more.",
                backend_->device().name(), error.message)
          : fmt::format("a context was lost while {}", error.message);
  log(LogLevel::warn, "{}", message);
  if (on_loss_)
    event_thread_->post([tell = std::exchange(on_loss_, {}), message] { tell(message); });
  backend_->abandon();
  failure_ = error;
  for (Stream& stream : streams_) {
    for (Task& task : stream.tasks) end(task, error.code);
    stream = {.users = stream.users};
  }
  for (HeldTask& held : std::exchange(held_, {})) end(held.task, error.code);
  busy_ = {};
  unsubmitted_.clear();
  stream_size_ = in_backend_ = allocated_ahead_ = 0;
  backend_has_own_work_ = false;
}

void Scheduler::let_go_of_ended(Lock& lock) {
  if (ended_.empty()) return;
  auto ended = std::exchange(ended_, {});
  ++letting_go_;
  {
    const Unlocked unlocked(lock);
    ended.clear();
  }
  if (ended_.empty()) ended_ = std::move(ended);  // Its room serves again.
  if (--letting_go_ == 0) changed_.notify_all();
}

void Scheduler::end(Task& task, int status) {
  if (task.event) set_status(*task.event, status);
  Operation& operation = task.operation;
  std::ranges::move(operation.uses, std::back_inserter(ended_));
  std::ranges::move(operation.after, std::back_inserter(ended_));
  ended_.push_back(std::move(task.event));
  if (!operation.command) return;
  if (auto* write = std::get_if<Write>(&*operation.command))
    ended_.push_back(std::move(write->host));
  if (auto* read = std::get_if<Read>(&*operation.command)) ended_.push_back(std::move(read->host));
  if (auto* allocate = std::get_if<Allocate>(&*operation.command)) {
    ended_.push_back(std::move(allocate->storage));
  }
}

void Scheduler::set_status(Event& event, int status) {
  // Callbacks are posted first, so whoever sees the status can wait for them.
  std::erase_if(event.watchers_, [&](Event::Watcher& watcher) {
    if (status > watcher.status) return false;
    event_thread_->post(
        [callback = std::move(watcher.callback),
         reached = status < CL_COMPLETE ? status : watcher.status] { callback(reached); });
    return true;
  });
  event.status_ = status;
}

}  // namespace surefoot
