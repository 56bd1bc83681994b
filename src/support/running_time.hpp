#pragma once

#include <algorithm>
#include <utility>

#include "support/clock.hpp"

namespace surefoot {

/// Measures only the time that this process spends watching. A long gap between two looks means
/// that the job was stopped or starved, and most likely the device's worker with it.
class RunningTime {
 public:
  /// Whoever waits must look at least this often.
  static constexpr std::chrono::milliseconds period{10};

  /// The time since the last call.
  Seconds lap() {
    const Deadline before = std::exchange(last_, Clock::now());
    return std::min<Seconds>(last_ - before, 10 * period);
  }

  /// When to look again, on the way to `deadline`.
  [[nodiscard]] Deadline next_look(Deadline deadline) const {
    return std::min(deadline, last_ + period);
  }

  [[nodiscard]] bool has_passed(Deadline deadline) const { return last_ >= deadline; }

 private:
  Deadline last_ = Clock::now();
};

}  // namespace surefoot
