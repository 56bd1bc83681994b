#include "verify/budget.hpp"

#include <algorithm>
#include <bit>

#include "platform/machine.hpp"

namespace surefoot::verify {
namespace {

constexpr double allowed_share = 0.07;

/// In seconds. The engine needs longer with few cores, and a check that is cut short is worth
/// little.
double least_allowance() {
  static const double seconds = 0.7 * std::clamp(8.0 / os::allowed_cores(), 1.0, 4.0);
  return seconds;
}

struct Trickle {
  double share;  ///< Of the running time.
  double most_saved;
  double at_start;
  double share_of_allowance;
};

constexpr std::array<Trickle, 3> trickles{{
    {0.0015, 0.001, 0.001, 0.04},
    {0.0015, 0.01, 0.0005, 0.16},
    {0.003, 2, 0, 0.15},
}};

}  // namespace

Budget& Budget::of_process(bool is_unlimited) {
  static Budget limited(false);
  static Budget unlimited(true);
  return is_unlimited ? unlimited : limited;
}

double Budget::allowance() const {
  return std::max(least_allowance(), allowed_share * age());
}

bool Budget::afford_first(Seconds cost) {
  if (!is_unlimited_ && !is_alarmed_ && spent_ + cost.count() > allowance()) return false;
  spent_ += cost.count();
  return true;
}

bool Budget::afford_sample(Kind kind, Seconds cost) {
  if (is_unlimited_) return true;
  const Trickle& trickle = trickles.at(kind);
  if (is_wary_ &&
      spent_while_wary_[kind] + cost.count() <= trickle.share_of_allowance * allowance() &&
      afford_first(cost)) {
    spent_while_wary_[kind] += cost.count();
    return true;
  }
  return afford_from_trickle(kind, cost);
}

bool Budget::afford_from_trickle(Kind kind, Seconds cost) {
  if (is_unlimited_) return true;
  const Trickle& trickle = trickles.at(kind);
  const double earned = trickle.at_start + trickle.share * age();
  const double spent = std::max(trickled_[kind].load(), earned - trickle.most_saved) + cost.count();
  if (spent > earned) return false;
  trickled_[kind] = spent;
  return true;
}

bool Budget::pay_for_waiting(Seconds time, bool is_for_a_first) {
  constexpr double kept_for_firsts = 0.4;
  const double share = is_for_a_first ? 1 : 1 - kept_for_firsts;
  return (spent_ += time.count()) < share * allowance() || is_unlimited_ || is_alarmed_;
}

std::uint32_t size_class_of(std::uint64_t size) {
  return (std::bit_width(size - 1) + 1) / 2;
}

}  // namespace surefoot::verify
