#pragma once

#include <functional>

#include "hal/submission.hpp"

namespace surefoot {

/// Lends a worker's threads to a backend that computes on them. Such a backend's `wait` never
/// blocks: the worker calls it again whenever a job has ended.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Has `job`, which is the oldest unreported command of `queue`, run outside the present call to
  /// the backend. Other jobs, and further calls to the backend, may overlap it.
  virtual void post(QueueId queue, std::function<void()> job) = 0;
};

}  // namespace surefoot
