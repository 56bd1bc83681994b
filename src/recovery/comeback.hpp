#pragma once

#include <memory>

#include "recovery/attempts.hpp"

namespace surefoot {

/// One try at taking a context back to its first device. The driver starts, and builds the
/// programs, while the job runs on elsewhere. Only the replay needs the job to rest.
class Comeback {
 public:
  /// `current` is the candidate that has the context.
  static Result<Comeback> start(const ReplayInputs& inputs, std::size_t current);

  /// True once the device is ready for the replay. It never waits.
  Result<bool> warm_up(Seconds elapsed);

  /// The replay, once it has caught up. From the first call on, the journal must not change.
  Result<std::unique_ptr<Replay>> replay(Deadline deadline, Seconds elapsed);

  [[nodiscard]] bool is_replaying() const { return replay_ != nullptr; }

 private:
  Comeback(const ReplayInputs& inputs, std::size_t current, std::unique_ptr<Backend> backend);

  ReplayInputs inputs_;
  std::size_t current_;
  std::unique_ptr<Replica> replica_;
  std::unique_ptr<Replay> replay_;
  Seconds stalled_{};
};

}  // namespace surefoot
