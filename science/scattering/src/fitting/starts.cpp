#include "fitting/starts.hpp"

#include <algorithm>
#include <cmath>

namespace surefoot::scattering {
namespace {

/// The value that is `fraction` of the way through an unknown's range.
double value_within(const Unknown& unknown, double fraction) {
  const double size = unknown.start != 0 ? std::abs(unknown.start) : 1;
  double lower = unknown.lower;
  double upper = unknown.upper;
  // A width's own limit of 100 is no range to search.
  const bool is_open_width =
      !unknown.is_angle && upper == 100 && unknown.targets[0].name.ends_with("_pd");
  if (upper == unbounded || is_open_width) {
    upper = std::min(upper, unknown.start + 3 * size);
    if (lower == 0) lower = unknown.start / 4;
  }
  if (lower == -unbounded) lower = unknown.start - 3 * size;
  const double value =
      lower > 0 ? lower * std::pow(upper / lower, fraction) : std::lerp(lower, upper, fraction);
  return std::clamp(value, lower, upper);
}

}  // namespace

// An additive recurrence whose steps are the powers of the generalised golden ratio, the root of
// x^(d + 1) = x + 1. It has a low discrepancy in any number d of dimensions.
std::vector<double> spread_start(const std::vector<Unknown>& unknowns, std::size_t index) {
  const auto dimensions =
      static_cast<double>(std::ranges::count(unknowns, Unknown::Role::shape, &Unknown::role));
  double ratio = 2;
  for (int i = 0; i < 40; ++i) ratio = std::pow(1 + ratio, 1 / (dimensions + 1));
  std::vector<double> values;
  double step = 1;
  for (const Unknown& unknown : unknowns) {
    if (unknown.role != Unknown::Role::shape) {
      values.push_back(unknown.start);
      continue;
    }
    step /= ratio;
    values.push_back(value_within(unknown, std::fmod(0.5 + static_cast<double>(index) * step, 1)));
  }
  return values;
}

}  // namespace surefoot::scattering
