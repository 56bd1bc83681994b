#include "verify/judge/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace surefoot::verify {
namespace {

/// Components that are compared together. Near a zero crossing, a number's error is that of its
/// neighbours, and not small beside itself.
constexpr std::size_t block = 16;
/// Differences of so many ulps need no explanation.
constexpr double ulps_forgiven = 128;
/// A few runs show only roughly how far rounding can move a number.
constexpr double safety_factor = 16;
constexpr double leading_digits = 1e-2;
constexpr std::size_t outliers_listed = 8;
constexpr double unbounded = std::numeric_limits<double>::infinity();

template <typename Number>
Number number_at(Contents contents, std::size_t at) {
  Number number{};
  std::memcpy(&number, contents.data() + at * sizeof number, sizeof number);
  return number;
}

template <typename Number>
double largest_finite(Contents contents) {
  double largest = 0;
  for (std::size_t at = 0; at < contents.size() / sizeof(Number); ++at) {
    const double magnitude = std::abs(number_at<Number>(contents, at));
    if (std::isfinite(magnitude)) largest = std::max(largest, magnitude);
  }
  return largest;
}

template <typename Number>
double distance_between(Number one, Number other) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (one == other || (std::isnan(one) && std::isnan(other))) return 0;
    const double distance = std::abs(static_cast<double>(one) - other);
    return std::isnan(distance) ? unbounded : distance;
  } else if constexpr (sizeof(Number) < 4) {
    return std::abs(one - other);
  } else {
    // Sums in fixed point wrap around, whatever sign they are declared with.
    using Unsigned = std::make_unsigned_t<Number>;
    const auto forwards =
        static_cast<Unsigned>(static_cast<Unsigned>(one) - static_cast<Unsigned>(other));
    return static_cast<double>(std::min(forwards, static_cast<Unsigned>(Unsigned{0} - forwards)));
  }
}

/// Whether two integers may be the bits of NaNs, in forms that devices choose for themselves.
template <typename Bits>
bool are_usual_nans(Bits one, Bits other) {
  constexpr Bits magnitude = std::numeric_limits<Bits>::max() >> 1;
  constexpr unsigned leading_ones = sizeof(Bits) == 2 ? 6 : sizeof(Bits) == 4 ? 9 : 12;
  const auto is_usual = [&](Bits bits) {
    return bits == magnitude || (bits & magnitude) == (magnitude ^ magnitude >> leading_ones);
  };
  return is_usual(one) && is_usual(other);
}

/// Whether two words may hold the same float, or the same two halves.
bool are_one_float(std::uint32_t one, std::uint32_t other) {
  const auto is_one_half = [&](unsigned shift) {
    const auto first = static_cast<std::uint16_t>(one >> shift);
    const auto second = static_cast<std::uint16_t>(other >> shift);
    return first == second || are_usual_nans(first, second);
  };
  return (one | other) << 1 == 0 || (is_one_half(0) && is_one_half(16));
}

ElementType comparable(ElementType element, std::size_t bytes) {
  if (element.kind == ElementType::none) {
    return {ElementType::unsigned_integer, static_cast<std::uint8_t>(bytes < 4 ? 1 : 4)};
  }
  if (element.kind == ElementType::real && element.size == 2)
    element.kind = ElementType::unsigned_integer;
  return element;
}

}  // namespace

struct OutputComparison::Deviation {
  std::size_t at = 0;
  double distance = 0;
  double magnitude = 0;  ///< Of the engine's number.
  /// For a real number, the largest magnitude that the engine wrote in its block, if it is larger.
  double scale = 0;
  double unit = 1;  ///< Of the spreads in its block.
  double forgiven = 0;

  [[nodiscard]] bool is_far() const { return distance > leading_digits * scale; }
};

OutputComparison::OutputComparison(Contents before, Contents expected, ElementType element,
                                   const Tolerances& tolerances, bool only_changes)
    : before_(before),
      expected_(expected),
      is_untyped_(element.kind == ElementType::none),
      element_(comparable(element, expected.size())),
      only_changes_(only_changes),
      shorts_may_be_halves_(tolerances.shorts_may_be_halves),
      neighbourhood_(is_untyped_ ? 1 : block) {
  tolerance_ = element_.kind != ElementType::real ? tolerances.of_integers : 0;
  if (element_.kind != ElementType::real) return;
  const bool is_float = element_.size == sizeof(float);
  if (const double share = is_float ? tolerances.of_floats : tolerances.of_doubles; share > 0) {
    tolerance_ =
        share * (is_float ? largest_finite<float>(expected) : largest_finite<double>(expected));
  }
}

template <typename Number, typename Visit>
void OutputComparison::scan(Contents contents, const Visit& visit) const {
  constexpr bool is_real = std::is_floating_point_v<Number>;
  const auto is_same = [&](Contents other, std::size_t at, std::size_t count) {
    const std::size_t offset = at * sizeof(Number);
    return std::memcmp(other.data() + offset, expected_.data() + offset, count * sizeof(Number)) ==
           0;
  };
  const auto magnitude_at = [&](std::size_t at) {
    const auto number = number_at<Number>(expected_, at);
    const double magnitude = distance_between(number, Number{0});
    return std::isfinite(magnitude) && (element_.width != 3 || at % 4 != 3) ? magnitude : 0;
  };
  const std::size_t components = expected_.size() / sizeof(Number);
  for (std::size_t first = 0; first < components; first += block) {
    const std::size_t end = std::min(first + block, components);
    if (is_same(contents, first, end - first) ||
        (only_changes_ && is_same(before_, first, end - first)))
      continue;
    double written = 0;
    for (std::size_t at = first; is_real && at < end; ++at) {
      if (!is_same(before_, at, 1)) written = std::max(written, magnitude_at(at));
    }
    for (std::size_t at = first; at < end; ++at) {
      if ((element_.width == 3 && at % 4 == 3) || (only_changes_ && is_same(before_, at, 1)))
        continue;
      const auto number = number_at<Number>(contents, at);
      const auto expected = number_at<Number>(expected_, at);
      Deviation deviation{at, distance_between(number, expected), magnitude_at(at)};
      deviation.scale = std::max(written, deviation.magnitude);
      deviation.forgiven = tolerance_;
      if constexpr (is_real) {
        // Some devices have no denormal numbers.
        constexpr double smallest = std::numeric_limits<Number>::min();
        deviation.forgiven +=
            smallest + ulps_forgiven * std::numeric_limits<Number>::epsilon() * deviation.scale;
        deviation.unit = written > 0 ? written : 1;
      } else if constexpr (std::is_unsigned_v<Number> && sizeof(Number) > 1) {
        if (are_usual_nans(number, expected) || (is_untyped_ && are_one_float(number, expected)))
          continue;
      } else if constexpr (std::is_same_v<Number, std::int16_t>) {
        if (shorts_may_be_halves_ && are_usual_nans<std::uint16_t>(number, expected)) continue;
      }
      if (deviation.distance != 0) visit(deviation);
    }
  }
}

template <typename Visit>
void OutputComparison::for_each_deviation(Contents contents, const Visit& visit) const {
  if (element_.kind == ElementType::real) {
    return element_.size == sizeof(float) ? scan<float>(contents, visit)
                                          : scan<double>(contents, visit);
  }
  if (element_.kind == ElementType::signed_integer && element_.size < 4) {
    return element_.size == 1 ? scan<std::int8_t>(contents, visit)
                              : scan<std::int16_t>(contents, visit);
  }
  if (element_.size == 1) return scan<std::uint8_t>(contents, visit);
  if (element_.size == 2) return scan<std::uint16_t>(contents, visit);
  return element_.size == 4 ? scan<std::uint32_t>(contents, visit)
                            : scan<std::uint64_t>(contents, visit);
}

double OutputComparison::allowed(const Deviation& deviation) const {
  if (spreads_.empty()) return deviation.forgiven;
  const float spread = spreads_[deviation.at / neighbourhood_];
  // The least noise takes an integer one step, if it was made from a float beside that step.
  const bool is_one_step = spread == 1 && element_.kind != ElementType::real && !is_untyped_;
  return deviation.forgiven + (is_one_step ? 2 : safety_factor * spread * deviation.unit);
}

bool OutputComparison::is_outlier(const Deviation& deviation) const {
  return deviation.distance > allowed(deviation) &&
         (stabilities_.empty() || stabilities_[deviation.at] != Stability::ignored);
}

Outliers OutputComparison::outliers_in(Contents contents) const {
  Outliers outliers{.show_an_omission = has_the_omission(contents)};
  const ByteRange omitted =
      outliers.show_an_omission ? omission_.value_or(ByteRange()) : ByteRange();
  for_each_deviation(contents, [&](const Deviation& deviation) {
    const std::uint64_t offset = deviation.at * element_.size;
    const bool is_omitted = omitted.contains({offset, offset + 1});
    if (!is_omitted && !is_outlier(deviation)) return;
    ++outliers.count;
    const bool is_real = element_.kind == ElementType::real;
    outliers.gross +=
        (is_real ? deviation.distance > ulps_forgiven * deviation.forgiven : deviation.is_far())
            ? 1
            : 0;
    if (outliers.first.size() < outliers_listed) {
      outliers.first.push_back({offset, is_omitted
                                            ? std::min(allowed(deviation), deviation.distance / 2)
                                            : allowed(deviation)});
    }
  });
  return outliers;
}

void OutputComparison::suspect_omission(Contents contents) {
  omission_ = find_omission(before_, expected_, contents, element_);
}

bool OutputComparison::has_the_omission(Contents contents) const {
  return omission_ && omits(*omission_, before_, expected_, contents, element_);
}

void OutputComparison::mark(std::size_t at, Stability stability, std::uint64_t& count) {
  stabilities_.resize(expected_.size() / element_.size);
  if (stabilities_[at] == Stability::stable) ++count;
  stabilities_[at] = std::max(stabilities_[at], stability);
}

void OutputComparison::learn_rounding(Contents perturbed) {
  if (has_the_omission(perturbed)) omission_.reset();
  spreads_.resize(expected_.size() / element_.size / neighbourhood_ + 1);
  for_each_deviation(perturbed, [&](const Deviation& deviation) {
    // Noise has moved a divisor away from zero, or across a threshold. Other rounding could move it
    // closer, without bound.
    if (deviation.distance > deviation.magnitude / 2 && deviation.distance > deviation.forgiven) {
      mark(deviation.at, Stability::ignored, unstable_);
    } else if (deviation.is_far() ||
               (deviation.distance == 1 && element_.kind != ElementType::real && !is_untyped_)) {
      mark(deviation.at, Stability::unstable, unstable_);
    }
    if (!std::isfinite(deviation.distance)) return;
    constexpr double widest = 1e30;
    float& spread = spreads_[deviation.at / neighbourhood_];
    spread =
        std::max(spread, static_cast<float>(std::min(deviation.distance / deviation.unit, widest)));
  });
}

void OutputComparison::learn_undefined(Contents perturbed) {
  if (has_the_omission(perturbed)) omission_.reset();
  for_each_deviation(perturbed, [&](const Deviation& deviation) {
    if (!is_outlier(deviation)) return;
    mark(deviation.at, Stability::ignored, undefined_);
    // A compiler may drop the store of an undefined value.
    const std::uint64_t offset = deviation.at * element_.size;
    if (omission_ && omission_->contains({offset, offset + 1})) omission_.reset();
  });
}

std::uint64_t OutputComparison::changed() const {
  std::uint64_t count = 0;
  for (std::size_t offset = 0; offset + element_.size <= expected_.size();
       offset += element_.size) {
    count += std::memcmp(&before_[offset], &expected_[offset], element_.size) != 0 ? 1 : 0;
  }
  return count;
}

std::string OutputComparison::text(Contents contents, std::size_t at) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, contents.data() + at * element_.size, element_.size);
  const unsigned unused = 64 - 8 * element_.size;
  if (is_untyped_) return fmt::format("{:#010x}", bits);
  if (element_.kind == ElementType::real) {
    return element_.size == sizeof(float) ? fmt::format("{}", number_at<float>(contents, at))
                                          : fmt::format("{}", number_at<double>(contents, at));
  }
  return element_.kind == ElementType::signed_integer
             ? fmt::format("{}", static_cast<std::int64_t>(bits << unused) >> unused)
             : fmt::format("{}", bits);
}

std::string OutputComparison::describe(Contents contents, const Outlier& outlier) const {
  const std::size_t at = outlier.offset / element_.size;
  const std::size_t stride = element_.width == 3 ? 4 : element_.width;
  const std::string place = is_untyped_ ? fmt::format("byte {}", outlier.offset)
                            : stride == 1
                                ? fmt::format("index {}", at)
                                : fmt::format("index {}, component {}", at / stride, at % stride);
  return fmt::format("{} at {}, where the CPU engine has {}", text(contents, at), place,
                     text(expected_, at));
}

}  // namespace surefoot::verify
