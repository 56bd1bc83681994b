#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "support/running_time.hpp"
#include "verify/check.hpp"

namespace surefoot::verify {

/// A backend's stream, with checks' commands among the caller's. It keeps back each completion
/// that depends on an open check, and with it all later ones, so that their order is kept.
class CheckedStream {
 public:
  explicit CheckedStream(Backend& backend) : backend_(backend) {}

  /// The command of the caller's that is about to be submitted.
  [[nodiscard]] StreamPoint next(const Submission& how) const {
    return {serial_ + 1, std::max(how.position, position_), Clock::now()};
  }
  void submit(const Command& command, const Submission& how);
  /// Makes the caller's last command wait for a check. With `only_if_printed` it is a launch, which
  /// shows nothing otherwise.
  void hold_last(std::shared_ptr<Check> check, bool only_if_printed = false);

  void open(std::shared_ptr<Check> check) { open_.push_back(std::move(check)); }
  /// `check` may be null. The command takes its queue from `beside`.
  void submit_for(std::shared_ptr<Check> check, const Command& command, const Submission& beside);

  /// As Backend::wait, but a check that fails ends it with a wrong result, and sets `doubt`.
  Result<std::optional<Completion>> wait(Deadline deadline);

  [[nodiscard]] const std::optional<Doubt>& doubt() const { return doubt_; }
  [[nodiscard]] bool has_callers_work() const { return callers_ != 0; }
  [[nodiscard]] bool has_own_work() const { return own_ != 0 || !open_.empty(); }

 private:
  struct Hold {
    std::shared_ptr<Check> check;
    bool only_if_printed = false;
  };

  /// A command that is ours, is held, or shows data.
  struct Mark {
    std::uint64_t number = 0;  ///< On its queue.
    bool is_own = false;
    std::shared_ptr<Check> owner;
    std::vector<Hold> holds;
    std::uint64_t serial = 0;
    Audience audience = Audience::nobody;
  };

  struct Queue {
    std::uint64_t submitted = 0;
    std::uint64_t reported = 0;
    std::deque<Mark> marks;
  };

  struct Held {
    Completion completion;
    Mark mark;
  };

  Mark& mark_last();
  /// Gives the completion back unless it is ours, or must wait.
  std::optional<Completion> route(Completion completion);
  [[nodiscard]] bool must_wait(const Held& held);
  Completion release(Held held);
  Result<void> look_at_checks();
  Error fail(const Check& check);

  Backend& backend_;
  PerQueue<Queue> queues_;
  QueueId last_queue_{};
  std::uint64_t serial_ = 0;
  std::uint64_t position_ = 0;
  std::size_t callers_ = 0;  // Commands that have yet to be given back.
  std::size_t own_ = 0;
  std::vector<std::shared_ptr<Check>> open_;
  std::deque<Held> held_;
  RunningTime waiting_;
  /// The serial of the last command whose data each `Audience` has.
  std::array<std::uint64_t, 3> last_shown_{};
  std::optional<Doubt> doubt_;
};

}  // namespace surefoot::verify
