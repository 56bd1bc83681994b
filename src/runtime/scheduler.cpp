#include "runtime/scheduler.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/streams.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// The driving thread comes back this often, to submit what other threads have added.
constexpr auto longest_turn = 2ms;

/// Past this many tasks in the stream, `enqueue` waits until half of them have ended.
constexpr std::size_t longest_stream = 8192;

/// A buffer is freed behind all that is queued when its last command ends. A loop that makes
/// temporaries would hold them all at once, if it could run far ahead of the device.
constexpr std::uint64_t most_allocated_ahead = std::uint64_t{32} << 20;

std::uint64_t bytes_allocated_by(const Task& task) {
  const auto& command = task.operation.command;
  const auto* allocate = command ? std::get_if<Allocate>(&*command) : nullptr;
  return allocate != nullptr ? allocate->size : 0;
}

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

std::shared_ptr<Scheduler> Scheduler::start(std::unique_ptr<Backend> backend) {
  // In a forked child its locks may be held for ever, and its workers are the parent's.
  std::shared_ptr<Scheduler> scheduler(new Scheduler(std::move(backend)), [](Scheduler* self) {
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

Result<HostMemory> Scheduler::shareable_memory(std::uint64_t size) {
  SUREFOOT_TRY(check_usable());
  Lock lock(mutex_);
  drive_until(lock, [&] { return allocating_bytes_ <= most_allocated_ahead; });
  lock.unlock();
  if (auto memory = backend_->shareable_memory(size)) return memory;
  // Buffers that pending commands still hold may be in the way.
  lock.lock();
  drive_until(lock, [&] { return stream_.empty(); });
  lock.unlock();
  return backend_->shareable_memory(size);
}

Result<std::shared_ptr<Event>> Scheduler::enqueue(const std::shared_ptr<QueueState>& lane,
                                                  Operation operation,
                                                  std::shared_ptr<const BuildReport>* report) {
  if (owner_.inherited()) return inherited_context();
  auto event = std::make_shared<Event>(shared_from_this(), CL_QUEUED);
  Task task{std::move(operation), lane ? lane->timed : Timed::no, event, report};
  if (task.timed == Timed::yes) event->times_.queued = now_ns();

  Lock lock(mutex_);
  if (stream_.size() > longest_stream) {
    drive_until(lock, [&] { return stream_.size() <= longest_stream / 2; });
  }
  if (failure_) return *failure_;
  if (!lane || (lane->held.empty() && task.operation.after.empty())) {
    join_stream(std::move(task));
  } else {
    const bool was_holding = !lane->held.empty();
    lane->held.push_back(std::move(task));
    release_from(*lane);
    if (!was_holding && !lane->held.empty()) holding_lanes_.push_back(lane);
  }
  advance(lock);
  return event;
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
  const std::optional<Error> failure = status == CL_COMPLETE ? std::nullopt : failure_;
  lock.unlock();
  event_thread_->await_callbacks();
  if (status == CL_COMPLETE) return {};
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
  release_held();
  changed_.notify_all();
  advance(lock);
  return {};
}

bool Scheduler::tick() {
  Lock lock(mutex_);
  advance(lock);
  return !stream_.empty();
}

void Scheduler::advance(Lock& lock) {
  driving_ ? let_go_of_ended(lock) : drive(lock, no_waiting);
}

void Scheduler::drive_until(Lock& lock, const std::function<bool()>& done) {
  while (!done()) {
    if (driving_ || stream_.empty()) {
      changed_.wait(lock);
    } else {
      drive(lock, Clock::now() + longest_turn);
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
  while (submitted_ < stream_.size()) {
    const Task& task = stream_[submitted_++];
    if (!task.operation.command) continue;
    const Unlocked unlocked(lock);
    backend_->submit(*task.operation.command, task.timed);
  }
  for (; submitted_ != 0; deadline = no_waiting) {
    Completion completion;
    if (stream_.front().operation.command) {
      const Unlocked unlocked(lock);
      auto next = backend_->wait(deadline);
      SUREFOOT_TRY(next);
      if (!*next) break;
      completion = std::move(**next);
      if (!completion.printed.empty()) os::write_stdout(completion.printed);
    }
    complete_oldest(completion);
  }
  return {};
}

void Scheduler::complete_oldest(const Completion& completion) {
  Task& task = stream_.front();
  if (task.report != nullptr) *task.report = completion.build;
  if (task.timed == Timed::yes) {
    // A device's clock is only roughly aligned with ours. Its durations are kept exactly.
    EventTimes& times = task.event->times_;
    times.started = std::max({completion.start_ns, times.submitted, last_end_ns_});
    times.ended =
        times.started + (completion.end_ns - std::min(completion.start_ns, completion.end_ns));
    last_end_ns_ = times.ended;
  }
  allocating_bytes_ -= bytes_allocated_by(task);
  end(std::move(task), CL_COMPLETE);
  stream_.pop_front();
  --submitted_;
}

void Scheduler::fail(const Error& error) {
  if (error.fault == Fault::device || error.fault == Fault::wrong_result) {
    log(LogLevel::warn,
        "{} failed while {}. The context is lost. Run `surefoot doctor` to learn more.",
        backend_->device().name(), error.message);
  } else {
    log(LogLevel::warn, "a context was lost while {}", error.message);
  }
  backend_->abandon();
  failure_ = error;
  for (Task& task : std::exchange(stream_, {})) end(std::move(task), error.code);
  submitted_ = 0;
  allocating_bytes_ = 0;
  for (const auto& lane : std::exchange(holding_lanes_, {})) {
    for (Task& task : std::exchange(lane->held, {})) end(std::move(task), error.code);
  }
}

void Scheduler::let_go_of_ended(Lock& lock) {
  if (ended_.empty()) return;
  std::vector<Task> ended = std::exchange(ended_, {});
  ++letting_go_;
  {
    const Unlocked unlocked(lock);
    ended.clear();
  }
  if (--letting_go_ == 0) changed_.notify_all();
}

void Scheduler::join_stream(Task task) {
  if (Event* event = task.event.get()) {
    event->in_stream_ = true;
    if (task.timed == Timed::yes) event->times_.submitted = now_ns();
    set_status(*event, CL_SUBMITTED);
  }
  allocating_bytes_ += bytes_allocated_by(task);
  stream_.push_back(std::move(task));
  event_thread_->keep_ticking();
}

/// Moves on each task of the lane that no longer has to wait, and says whether there was one.
bool Scheduler::release_from(QueueState& lane) {
  const auto has_failed = [](const auto& event) { return event->status_ < CL_COMPLETE; };
  const auto is_ahead = [](const auto& event) {
    return event->in_stream_ || event->status_ <= CL_COMPLETE;
  };
  const std::size_t before = lane.held.size();
  for (auto task = lane.held.begin(); task != lane.held.end();) {
    const Operation& operation = task->operation;
    const bool is_next = task == lane.held.begin() || !operation.waits_for_earlier;
    if (!is_next || !std::ranges::all_of(operation.after, is_ahead)) {
      if (lane.order == Order::in_order || operation.holds_later) break;
      ++task;
      continue;
    }
    if (std::ranges::any_of(operation.after, has_failed)) {
      end(std::move(*task), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    } else {
      join_stream(std::move(*task));
    }
    task = lane.held.erase(task);
  }
  return lane.held.size() != before;
}

void Scheduler::release_held() {
  for (bool moved = true; moved;) {
    moved = false;
    for (const auto& lane : holding_lanes_) moved |= release_from(*lane);
  }
  std::erase_if(holding_lanes_, [](const auto& lane) { return lane->held.empty(); });
}

void Scheduler::end(Task task, int status) {
  if (task.event) set_status(*task.event, status);
  ended_.push_back(std::move(task));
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
