#include <CL/cl.h>

#include "api/errors.hpp"
#include "api/state.hpp"

namespace surefoot::v1 {

bool Event::is_done() const {
  const os::DeferCancellation until_the_call_returns;
  return !state_ || state_->core->status() <= CL_COMPLETE;
}

void Event::wait() const {
  const os::DeferCancellation until_the_call_returns;
  if (state_) state_->context->finish_wait(state_->core->wait());
}

Event::Timing Event::timing() const {
  if (!state_) return {};
  wait();
  const auto at = [](std::uint64_t time) { return Deadline(std::chrono::nanoseconds(time)); };
  const EventTimes& times = state_->core->times();
  if (times.queued == 0) {
    detail::refuse(CL_PROFILING_INFO_NOT_AVAILABLE,
                   "the command was not timed: call Context::record_timings() before it");
  }
  return {at(times.queued), at(times.started), at(times.ended)};
}

std::chrono::duration<double> Event::duration() const {
  const Timing times = timing();
  return times.ended - times.started;
}

}  // namespace surefoot::v1
