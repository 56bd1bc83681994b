#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>

#include "hal/backend.hpp"
#include "hal/executor.hpp"

namespace surefoot::engine {

/// Decides when each command runs: one at a time on each queue, and after those that it follows.
/// `submit` and `take_completion` are a backend's `submit` and `wait`, but never wait for a job.
class CommandQueues {
 public:
  /// It may be called for several queues at once. The completion names the queue.
  using Execute = std::function<Result<void>(const Command&, Completion&)>;
  /// Gets each launch that cannot start when it is submitted.
  using Foresee = std::function<void(const Launch&)>;

  /// Without an executor, each command runs inside `submit`.
  CommandQueues(Execute execute, Foresee foresee, Executor* executor)
      : execute_(std::move(execute)), foresee_(std::move(foresee)), executor_(executor) {}

  void submit(const Command& command, const Submission& how);
  Result<std::optional<Completion>> take_completion();

 private:
  struct Waiting {
    Command command;
    Submission how;
  };

  struct Queue {
    std::list<Waiting> waiting;
    std::uint64_t completed = 0;
    Waiting* running = nullptr;  ///< The first that waits, once it has started.
    // Its job sets these.
    Completion completion;
    Result<void> result;
    std::atomic<bool> has_ended = false;
  };

  void advance();
  void start(Queue& queue);
  void run(Queue& queue) const;
  void finish(Queue& queue);

  Execute execute_;
  Foresee foresee_;
  Executor* executor_;
  PerQueue<Queue> queues_;
  QueueSet busy_;
  std::list<Waiting> spare_;  // A launch that is copied over another needs no allocation.
  std::deque<Completion> completed_;
  std::optional<Error> failure_;
};

}  // namespace surefoot::engine
