#pragma once

#include <functional>
#include <memory>

#include "platform/threads.hpp"
#include "verify/judge/session.hpp"

namespace surefoot::verify {

/// Runs jobs in the background on a few threads, each of which keeps its engines from job to job.
/// Those start on first need, and end after a second without work.
class CheckPool {
 public:
  using Job = std::function<void(Session& engine, Session& scalar_engine)>;

  CheckPool(Session::Open open_engine, Session::Open open_scalar_engine);
  CheckPool(const CheckPool&) = delete;
  CheckPool& operator=(const CheckPool&) = delete;
  /// Waits for the jobs that have begun, and drops the others. In a forked child it touches
  /// nothing.
  ~CheckPool();

  /// Urgent jobs go first, in order. False if no thread starts.
  [[nodiscard]] bool add(Job job, bool is_urgent);

 private:
  class Threads;

  std::unique_ptr<Threads> threads_;
  os::ProcessMark process_;
};

}  // namespace surefoot::verify
