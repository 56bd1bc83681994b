#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>

#include "hal/backend.hpp"
#include "hal/program_facts.hpp"
#include "platform/threads.hpp"

namespace surefoot {

/// The facts of one program, which come later. Safe from any thread.
class PendingFacts {
 public:
  /// Null until they come, and the same from then on. It takes no lock.
  [[nodiscard]] const ProgramFacts* get() const { return ready_.load(std::memory_order_acquire); }
  /// Null at the deadline. A forked child does not wait, since nothing works for it.
  [[nodiscard]] const ProgramFacts* wait(Deadline deadline) const;
  /// Once they have come: whether the analysis failed for a reason that may pass.
  [[nodiscard]] bool may_be_retried() const { return get() != nullptr && may_be_retried_; }

 private:
  friend class Analyser;

  void fulfil(std::shared_ptr<const ProgramFacts> facts, bool may_be_retried = false);

  std::atomic<const ProgramFacts*> ready_{nullptr};
  std::shared_ptr<const ProgramFacts> facts_;
  bool may_be_retried_ = false;
  std::promise<void> promise_;
  std::future<void> fulfilled_ = promise_.get_future();
  os::ProcessMark process_;
};

/// Has programs analysed in the background, in order, by an engine of its own. Its thread and the
/// engine's worker start on first need, and end after a second without work.
///
/// Every request that is still held gets its facts. If the worker does not start, dies twice or
/// passes the time limit, or if the analyser is destroyed first, they have no kernels and
/// `why_not_on_engine` says what happened.
class Analyser {
 public:
  using OpenEngine = std::function<Result<std::unique_ptr<Backend>>()>;

  /// `open_engine` is called on the background thread, and never after destruction.
  explicit Analyser(OpenEngine open_engine, Seconds time_limit = Seconds(120));
  Analyser(const Analyser&) = delete;
  Analyser& operator=(const Analyser&) = delete;
  /// Kills the worker. In a forked child it touches nothing.
  ~Analyser();

  /// Never blocks, and is safe from any thread. A request that nobody holds any more is skipped.
  [[nodiscard]] std::shared_ptr<const PendingFacts> request(
      std::shared_ptr<const ProgramSource> source);

 private:
  class Service;

  std::unique_ptr<Service> service_;
  os::ProcessMark process_;
};

}  // namespace surefoot
