#pragma once

#include <algorithm>
#include <cmath>

#include "support/clock.hpp"

namespace surefoot {

/// Keeps the time that goes into checkpoints to a share of the running time. It is a token bucket,
/// and has no clock of its own.
class CheckpointBudget {
 public:
  /// Routine work pays four times its cost and leaves a reserve, so urgent work finds credit.
  enum class Urgency { routine, urgent };

  /// An infinite share affords everything.
  explicit CheckpointBudget(double share) : share_(share), credit_(share > 0 ? burst : Seconds()) {}

  [[nodiscard]] bool is_unlimited() const { return std::isinf(share_); }

  void earn(Seconds running_time) {
    if (!is_unlimited()) credit_ += running_time * share_;
  }

  [[nodiscard]] bool affords(Seconds cost, Urgency urgency) const {
    return is_unlimited() || credit_ >= price(cost, urgency) + reserve(urgency);
  }

  /// A long quiet spell pays for one large checkpoint, but not for a run of small ones.
  void spend(Seconds cost, Urgency urgency) {
    const Seconds paid = price(cost, urgency);
    credit_ = std::min(credit_, std::max(burst, paid + reserve(urgency))) - paid;
  }

  /// How far apart checkpoints of this cost take half of the budget.
  [[nodiscard]] Seconds interval_for(Seconds cost) const { return 2 * cost / share_; }

 private:
  static constexpr Seconds burst{0.02};

  static Seconds price(Seconds cost, Urgency urgency) {
    return urgency == Urgency::urgent ? cost : 4 * cost;
  }
  static Seconds reserve(Urgency urgency) {
    return urgency == Urgency::urgent ? Seconds() : burst / 2;
  }

  double share_;
  Seconds credit_;
};

/// What one kind of work costs: a fast machine's time, corrected by the times that it has taken.
class CostModel {
 public:
  CostModel(double bytes_per_second, Seconds per_command)
      : bytes_per_second_(bytes_per_second), per_command_(per_command) {}

  [[nodiscard]] Seconds expected(std::uint64_t bytes, std::uint64_t commands) const {
    return at_best(bytes, commands) * slowness_;
  }

  void learn(std::uint64_t bytes, std::uint64_t commands, Seconds taken) {
    // The time of little work is mostly noise.
    constexpr Seconds shortest_telling{2e-4};
    if (const Seconds best = at_best(bytes, commands); best >= shortest_telling) {
      slowness_ = std::clamp((slowness_ + taken / best) / 2, 0.5, 100.0);
    }
  }

 private:
  [[nodiscard]] Seconds at_best(std::uint64_t bytes, std::uint64_t commands) const {
    return Seconds(static_cast<double>(bytes) / bytes_per_second_) +
           per_command_ * static_cast<double>(commands);
  }

  double bytes_per_second_;
  Seconds per_command_;
  double slowness_ = 1;
};

}  // namespace surefoot
