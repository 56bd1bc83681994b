#pragma once

#include <deque>
#include <memory>
#include <string>

#include "hal/backend.hpp"
#include "support/running_time.hpp"

namespace surefoot {

/// Fails a backend's stream, with Fault::timeout, when one command runs for too long.
class TimeLimit final : public Backend {
 public:
  TimeLimit(std::unique_ptr<Backend> inner, Seconds limit)
      : inner_(std::move(inner)), limit_(limit) {}

  [[nodiscard]] const DeviceInfo& device() const override { return inner_->device(); }
  Result<HostMemory> shareable_memory(std::uint64_t size) override {
    return inner_->shareable_memory(size);
  }
  void submit(const Command& command, Timed timed) override;
  Result<std::optional<Completion>> wait(Deadline deadline) override;
  void abandon() override { inner_->abandon(); }

 private:
  std::unique_ptr<Backend> inner_;
  Seconds limit_;
  std::deque<std::string> pending_;  // What each command does.
  RunningTime clock_;
  Seconds spent_{};  // On the oldest.
  std::optional<Error> failure_;
};

}  // namespace surefoot
