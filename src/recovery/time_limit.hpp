#pragma once

#include <deque>
#include <memory>
#include <string>

#include "hal/backend.hpp"
#include "support/running_time.hpp"

namespace surefoot {

/// Fails a backend's stream, with Fault::timeout, when one command runs for too long.
/// It knows of one queue only.
class TimeLimit final : public BackendDecorator {
 public:
  TimeLimit(std::unique_ptr<Backend> inner, Seconds limit)
      : BackendDecorator(std::move(inner)), limit_(limit) {}

  void submit(const Command& command, const Submission& how) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;

 private:
  Seconds limit_;
  std::deque<std::string> pending_;  // What each command does.
  RunningTime clock_;
  Seconds spent_{};  // On the oldest.
  std::optional<Error> failure_;
};

}  // namespace surefoot
