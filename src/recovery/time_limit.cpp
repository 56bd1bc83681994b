#include "recovery/time_limit.hpp"

#include <CL/cl.h>

namespace surefoot {

void TimeLimit::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  if (pending_.empty()) clock_.lap();
  pending_.push_back(describe(command));
  inner_->submit(command, how);
}

Result<std::optional<Completion>> TimeLimit::wait(Deadline deadline) {
  while (!failure_) {
    auto completion = inner_->wait(clock_.next_look(deadline));
    if (!completion || pending_.empty()) return completion;
    spent_ += clock_.lap();
    if (*completion) {
      pending_.pop_front();
      spent_ = {};
      return completion;
    }
    if (spent_ >= limit_) {
      inner_->abandon();
      failure_ = make_error(Fault::timeout, CL_OUT_OF_RESOURCES,
                            "{}: it took more than the {} s that SUREFOOT_TIMEOUT allows",
                            pending_.front(), limit_.count());
    } else if (clock_.has_passed(deadline)) {
      return std::nullopt;
    }
  }
  return *failure_;
}

}  // namespace surefoot
