#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "support/clock.hpp"

namespace surefoot::verify {

/// How much of a process's time checks may take. Safe from any thread, and after a fork.
///
/// What was never checked before draws on an *allowance*. Samples of what is known get a steady
/// trickle, and a part of the allowance too while the process is *wary*.
class Budget {
 public:
  enum Kind : std::uint8_t { known_answer, transfer, launch };

  explicit Budget(bool is_unlimited) : is_unlimited_(is_unlimited), is_wary_(is_unlimited) {}
  /// The one that all this process's contexts share.
  static Budget& of_process(bool is_unlimited);

  [[nodiscard]] bool is_unlimited() const { return is_unlimited_; }
  /// For a program that is new to the device.
  void become_wary() { is_wary_ = true; }
  /// For a device that has erred. First checks, and all waiting, then have no limit.
  void raise_alarm() { is_wary_ = is_alarmed_ = true; }
  [[nodiscard]] bool is_wary() const { return is_wary_; }

  /// These pay, if there is enough.
  bool afford_first(Seconds cost);
  bool afford_sample(Kind kind, Seconds cost);
  bool afford_from_trickle(Kind kind, Seconds cost);

  /// Pays for time that the program has waited, and says whether it may wait on.
  bool pay_for_waiting(Seconds time, bool is_for_a_first);
  /// Pays for what a sample has cost beyond its estimate.
  void pay_for_sample(Kind kind, Seconds time) { trickled_[kind] += time.count(); }

 private:
  [[nodiscard]] double age() const { return Seconds(Clock::now() - start_).count(); }
  [[nodiscard]] double allowance() const;

  bool is_unlimited_;
  std::atomic<bool> is_wary_;
  std::atomic<bool> is_alarmed_ = false;
  Deadline start_ = Clock::now();
  std::atomic<double> spent_ = 0;  // Of the allowance, in seconds.
  std::array<std::atomic<double>, 3> spent_while_wary_{};
  std::array<std::atomic<double>, 3> trickled_{};
};

/// Which of a series of like commands are sampled: each of the first few, and then ever fewer.
class Cadence {
 public:
  /// Each gap is about the count so far, divided by `density`.
  explicit Cadence(std::uint64_t density) : density_(density) {}

  /// Counts one more.
  bool is_due() {
    if (++count_ < next_) return false;
    constexpr std::uint64_t widest_gap = 8192;
    next_ = count_ + 1 + std::min(count_ / density_, widest_gap);
    return true;
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  std::uint64_t density_;
  std::uint64_t count_ = 0;
  std::uint64_t next_ = 0;
};

/// Sizes within a factor of four, up to a power of four, share a class.
[[nodiscard]] std::uint32_t size_class_of(std::uint64_t size);

}  // namespace surefoot::verify
