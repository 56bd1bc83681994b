#include "backends/opencl/tracker.hpp"

#include <algorithm>

namespace surefoot::driver {
namespace {

/// News of the earlier launches lets the host send more while the later ones run.
constexpr std::size_t most_unwatched = 48;
constexpr std::uint64_t largest_brief_transfer = std::uint64_t{256} << 10;

}  // namespace

bool Tracker::is_brief(const Command& command, const Pending& pending) const {
  if (pending.launch) return pace_.is_brief(*pending.launch);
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

Result<Pending> Tracker::prepare(cl_command_queue queue, const Command& command, Timed timed) {
  Pending pending{.timed = timed, .submitted_ns = now_ns()};
  if (events_ == Events::always) return pending;
  if (const auto* launch = std::get_if<Launch>(&command)) pending.launch = Pace::key_of(*launch);
  const bool brief = is_brief(command, pending);
  if (!brief && unwatched_ != 0) {
    cl_event marker = nullptr;
    const cl_int status = call<&Api::clEnqueueMarkerWithWaitList>(queue, 0, nullptr, &marker);
    if (status != CL_SUCCESS || marker == nullptr) return call_error("clEnqueueMarker", status);
    std::find_if(pending_.rbegin(), pending_.rend(), [](const Pending& earlier) {
      return earlier.is_running;
    })->event.reset(marker);
    unwatched_ = 0;
    unflushed_ = true;
  }
  // A launch on an idle device is most often waited for next, and clFinish then tells of it alone.
  pending.is_running = pending.launch && timed == Timed::no && (brief || running_ == 0) &&
                       unwatched_ < most_unwatched;
  return pending;
}

void Tracker::add(Pending pending) {
  if (pending.event) {
    pending.is_running = true;
    unwatched_ = 0;
  } else if (pending.is_running) {
    ++unwatched_;
  }
  running_ += pending.is_running ? 1 : 0;
  unflushed_ = unflushed_ || pending.is_running;
  pending_.push_back(std::move(pending));
}

Result<std::optional<Completion>> Tracker::next(cl_command_queue queue, Deadline deadline) {
  if (pending_.front().is_running) {
    const auto watched = unwatched_ == running_
                             ? pending_.end()
                             : std::ranges::find_if(pending_, [](const Pending& pending) {
                                 return pending.event != nullptr;
                               });
    const bool has_event = watched != pending_.end();
    const auto done = is_done(queue, has_event ? watched->event.get() : nullptr, deadline);
    SUREFOOT_TRY(done);
    if (!*done) return std::optional<Completion>();
    if (!has_event) unwatched_ = 0;
    note_ended(has_event ? watched - pending_.begin() + 1 : pending_.size());
  }
  Pending& oldest = pending_.front();
  if (oldest.timed == Timed::yes) add_times(oldest);
  std::optional<Completion> completion = std::move(oldest.completion);
  pending_.pop_front();
  return completion;
}

Result<void> Tracker::flush(cl_command_queue queue) {
  if (!std::exchange(unflushed_, false)) return {};
  return check("clFlush", call<&Api::clFlush>(queue));
}

/// Without an event, it asks of the whole queue.
Result<bool> Tracker::is_done(cl_command_queue queue, cl_event event, Deadline deadline) {
  const bool may_wait = deadline != no_waiting && deadline > Clock::now();
  if (event == nullptr) {
    if (!may_wait) return false;
    unflushed_ = false;
    SUREFOOT_TRY(check("clFinish", call<&Api::clFinish>(queue)));
    return true;
  }
  cl_int waited = CL_SUCCESS;
  if (may_wait) {
    SUREFOOT_TRY(flush(queue));
    waited = function_of<&Api::clWaitForEvents>(event)(1, &event);
  }
  cl_int state = CL_COMPLETE;
  const cl_int asked = call<&Api::clGetEventInfo>(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                  sizeof state, &state, nullptr);
  if (state < 0) return call_error("the command", state);
  SUREFOOT_TRY(check("clWaitForEvents", waited));
  SUREFOOT_TRY(check("clGetEventInfo", asked));
  return state == CL_COMPLETE;
}

/// Marks the first `count` commands as ended. They share the time that they took together.
void Tracker::note_ended(std::size_t count) {
  const std::ranges::subrange ended(pending_.begin(), pending_.begin() + count);
  const std::size_t were_running = std::ranges::count_if(ended, &Pending::is_running);
  const std::uint64_t start = std::max(ended.front().submitted_ns, last_seen_ns_);
  last_seen_ns_ = now_ns();
  for (Pending& pending : ended) {
    if (pending.launch) pace_.note(*pending.launch, (last_seen_ns_ - start) / were_running);
    pending.is_running = false;
  }
  running_ -= were_running;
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
