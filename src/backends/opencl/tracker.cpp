#include "backends/opencl/tracker.hpp"

#include <algorithm>

namespace surefoot::driver {
namespace {

/// News of the earlier launches lets the host send more while the later ones run.
constexpr std::size_t most_unwatched = 96;
constexpr std::uint64_t largest_brief_transfer = std::uint64_t{256} << 10;

/// Between two launches, the host is told of earlier ones only this often.
constexpr unsigned launches_between_polls = 16;

bool is_brief_unless_a_launch(const Command& command) {
  return std::visit(
      [](const auto& which) {
        if constexpr (requires { which.extent; }) {
          return which.extent.bytes() <= largest_brief_transfer;
        } else if constexpr (requires { which.pattern; }) {
          return which.size <= largest_brief_transfer;
        } else {
          return !requires { which.source; };  // Of the rest, only a build takes time.
        }
      },
      command);
}

}  // namespace

Result<void> Tracker::replace_queue(OwnedQueue queue) {
  SUREFOOT_TRY(check("clFinish", call<&Api::clFinish>(queue_.get())));
  while (is_running()) SUREFOOT_TRY(block());
  queue_ = std::move(queue);
  return {};
}

Result<Pending> Tracker::prepare(const Command& command, const Submission& how) {
  Pending pending{.refusable = how.refusable, .timed = how.timed, .after = how.after};
  if (const auto* launch = std::get_if<Launch>(&command)) pending.launch = Pace::key_of(*launch);
  pending.is_brief = how.after.empty() && (pending.launch ? pace_.is_brief(*pending.launch)
                                                          : is_brief_unless_a_launch(command));
  // Behind running commands, only the time of their end matters for the pace.
  if (how.timed == Timed::yes || running_ == 0) pending.submitted_ns = now_ns();
  if (events_ == Events::always) return pending;
  if (!pending.is_brief && unwatched_ != 0) SUREFOOT_TRY(add_marker());
  // A launch on an idle queue is most often waited for next, and clFinish then tells of it alone.
  pending.is_running = pending.launch && how.timed == Timed::no && !how.refusable &&
                       (pending.is_brief || running_ == 0) && unwatched_ < most_unwatched;
  return pending;
}

void Tracker::add(Pending pending) {
  if (pending.event) {
    pending.is_running = true;
    unwatched_ = 0;
  } else if (pending.is_running) {
    ++unwatched_;
  }
  if (pending.is_running) {
    ++running_;
    running_long_ += pending.is_brief ? 0 : 1;
    unflushed_ = true;
  } else if (running_ == 0) {
    ++ended_;
  }
  pending_.push_back(std::move(pending));
}

Completion Tracker::take_oldest() {
  Pending& oldest = pending_.front();
  if (oldest.timed == Timed::yes) add_times(oldest);
  Completion completion = std::move(oldest.completion);
  pending_.pop_front();
  ended_ -= ended_ != 0 ? 1 : 0;
  ++taken_;
  return completion;
}

Tracker::Iterator Tracker::first_with_event(const Iterator& from) {
  if (unwatched_ == running_) return pending_.end();
  return std::find_if(from, pending_.end(),
                      [](const Pending& one) { return one.event != nullptr; });
}

/// Gives the last running command an event.
Result<void> Tracker::add_marker() {
  cl_event marker = nullptr;
  const cl_int status = call<&Api::clEnqueueMarkerWithWaitList>(queue_.get(), 0, nullptr, &marker);
  if (status != CL_SUCCESS || marker == nullptr) return call_error("clEnqueueMarker", status);
  std::ranges::find_if(pending_.rbegin(), pending_.rend(), &Pending::is_running)
      ->event.reset(marker);
  unwatched_ = 0;
  unflushed_ = true;
  return {};
}

Result<cl_event> Tracker::event_after(std::uint64_t count) {
  if (count <= taken_ + ended_) return cl_event{};
  auto last = pending_.begin() + static_cast<std::ptrdiff_t>(count - 1 - taken_);
  while (!last->is_running) {
    if (last == pending_.begin()) return cl_event{};
    --last;
  }
  if (first_with_event(last) == pending_.end()) SUREFOOT_TRY(add_marker());
  return first_with_event(last)->event.get();
}

Result<void> Tracker::watch() {
  if (unwatched_ != 0 && unwatched_ == running_) SUREFOOT_TRY(add_marker());
  return flush();
}

Result<void> Tracker::flush() {
  if (!std::exchange(unflushed_, false)) return {};
  return check("clFlush", call<&Api::clFlush>(queue_.get()));
}

Result<void> Tracker::poll(bool eager) {
  if (!eager && events_ == Events::sparingly && ++skipped_polls_ % launches_between_polls != 0) {
    return {};
  }
  const auto watched = first_with_event(pending_.begin() + static_cast<std::ptrdiff_t>(ended_));
  return watched == pending_.end() ? Result<void>() : look_at(watched, CL_SUCCESS);
}

Result<void> Tracker::block() {
  const auto watched = first_with_event(pending_.begin() + static_cast<std::ptrdiff_t>(ended_));
  if (watched != pending_.end()) {
    SUREFOOT_TRY(flush());
    cl_event event = watched->event.get();
    return look_at(watched, function_of<&Api::clWaitForEvents>(event)(1, &event));
  }
  unflushed_ = false;
  SUREFOOT_TRY(check("clFinish", call<&Api::clFinish>(queue_.get())));
  unwatched_ = 0;
  note_ended(pending_.end());
  return {};
}

void Tracker::call_at_next_event(void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
  const auto watched = first_with_event(pending_.begin() + static_cast<std::ptrdiff_t>(ended_));
  const std::uint64_t number = taken_ + (watched - pending_.begin()) + 1;
  if (watched == pending_.end() || std::exchange(has_callback_, number) == number) return;
  call<&Api::clSetEventCallback>(watched->event.get(), CL_COMPLETE, function, data);
}

Result<void> Tracker::look_at(const Iterator& watched, cl_int status_of_wait) {
  cl_int state = CL_COMPLETE;
  const cl_int asked = call<&Api::clGetEventInfo>(
      watched->event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  if (state < 0) return call_error("the command", state);
  SUREFOOT_TRY(check("clWaitForEvents", status_of_wait));
  SUREFOOT_TRY(check("clGetEventInfo", asked));
  if (state == CL_COMPLETE) note_ended(watched + 1);
  return {};
}

/// Marks the commands before `end` as ended. They share the time that they took together.
void Tracker::note_ended(Iterator end) {
  end = std::find_if(end, pending_.end(), [](const Pending& one) { return one.is_running; });
  const std::ranges::subrange ended(pending_.begin() + static_cast<std::ptrdiff_t>(ended_), end);
  const std::size_t were_running = std::ranges::count_if(ended, &Pending::is_running);
  const std::uint64_t start = std::max(ended.front().submitted_ns, last_seen_ns_);
  last_seen_ns_ = now_ns();
  // Time spent behind another queue says nothing of a launch.
  const bool has_waited =
      std::ranges::any_of(ended, [](const Pending& one) { return !one.after.empty(); });
  const std::uint64_t each_ns = (last_seen_ns_ - start) / were_running;
  for (Pending& pending : ended) {
    if (pending.launch && (!has_waited || Pace::counts_as_brief(each_ns)) &&
        Pace::counts_as_brief(each_ns) != pending.is_brief) {
      pace_.note(*pending.launch, each_ns);
    }
    running_long_ -= pending.is_running && !pending.is_brief ? 1 : 0;
    pending.is_running = false;
  }
  running_ -= were_running;
  ended_ = end - pending_.begin();
}

/// The device's clock has an origin of its own. The moment of queueing is known on both clocks.
void Tracker::add_times(Pending& pending) {
  const auto stamp = [&](cl_profiling_info which) -> std::uint64_t {
    if (!pending.event) return 0;
    return ask<cl_ulong, &Api::clGetEventProfilingInfo>(pending.event.get(), which).value_or(0);
  };
  const std::uint64_t queued = stamp(CL_PROFILING_COMMAND_QUEUED);
  const std::uint64_t start = stamp(CL_PROFILING_COMMAND_START);
  const std::uint64_t end = stamp(CL_PROFILING_COMMAND_END);
  const std::uint64_t earliest = std::max(pending.submitted_ns, last_end_ns_);
  const std::uint64_t latest = now_ns();
  const std::uint64_t length = std::min(end - std::min(start, end), latest - earliest);
  const std::uint64_t estimate = pending.submitted_ns + (start - std::min(queued, start));
  pending.completion.start_ns = std::clamp(estimate, earliest, latest - length);
  pending.completion.end_ns = last_end_ns_ = pending.completion.start_ns + length;
}

}  // namespace surefoot::driver
