#include "verify/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace surefoot::verify {
namespace {

/// A few runs show only roughly how far rounding can move a number.
constexpr double safety_factor = 8;
/// If noise moves results by more than this share of the largest magnitude, the kernel is too
/// ill-conditioned for their spread to bound its error.
constexpr double widest_spread = 1e-2;

template <typename Number>
Number number_at(BufferComparison::Contents contents, std::size_t at) {
  Number number{};
  std::memcpy(&number, contents.data() + at * sizeof number, sizeof number);
  return number;
}

std::uint64_t bits_at(BufferComparison::Contents contents, std::size_t at, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, contents.data() + at * size, size);
  return bits;
}

bool is_same_special(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

}  // namespace

BufferComparison::BufferComparison(Contents expected, ElementType element,
                                   const Tolerances& tolerances)
    : expected_(expected), element_(element) {
  if (element_.kind != ElementType::real) return;
  for (std::size_t at = 0; at < components(); ++at) {
    const double magnitude = std::abs(real(expected_, at));
    if (std::isfinite(magnitude) && !is_padding(at)) largest_ = std::max(largest_, magnitude);
  }
  // Some devices have no denormal numbers.
  tolerance_ = element_.size == sizeof(float)
                   ? tolerances.of_floats * largest_ + std::numeric_limits<float>::min()
                   : tolerances.of_doubles * largest_ + std::numeric_limits<double>::min();
}

double BufferComparison::real(Contents contents, std::size_t at) const {
  return element_.size == sizeof(float) ? number_at<float>(contents, at)
                                        : number_at<double>(contents, at);
}

bool BufferComparison::agrees(Contents contents, std::size_t at) const {
  if (element_.kind != ElementType::real) {
    return bits_at(contents, at, element_.size) == bits_at(expected_, at, element_.size);
  }
  if (!near_pole_.empty() && near_pole_[at]) return true;
  const double value = real(contents, at);
  const double expected = real(expected_, at);
  if (std::isfinite(value) && std::isfinite(expected)) {
    return std::abs(value - expected) <= tolerance_ + safety_factor * spread_;
  }
  return near_special_ || is_same_special(value, expected);
}

std::optional<ElementDifference> BufferComparison::first_difference(Contents contents) const {
  if (std::memcmp(contents.data(), expected_.data(), expected_.size()) == 0) return std::nullopt;
  for (std::size_t at = 0; at < components(); ++at) {
    if (is_padding(at) || agrees(contents, at)) continue;
    return ElementDifference{place(at), text(contents, at), text(expected_, at)};
  }
  return std::nullopt;
}

bool BufferComparison::allow_for_rounding(Contents perturbed) {
  if (element_.kind != ElementType::real) return !first_difference(perturbed);
  near_pole_.resize(components());
  for (std::size_t at = 0; at < components(); ++at) {
    if (is_padding(at)) continue;
    const double value = real(perturbed, at);
    const double expected = real(expected_, at);
    if (std::isfinite(value) && std::isfinite(expected)) {
      spread_ = std::max(spread_, std::abs(value - expected));
      // Noise moved a divisor away from zero. Other rounding could move it closer, without bound.
      if (std::abs(value) < std::abs(expected) / 2) near_pole_[at] = true;
    } else if (!is_same_special(value, expected)) {
      near_special_ = near_pole_[at] = true;
    }
  }
  return spread_ <= widest_spread * largest_;
}

std::string BufferComparison::text(Contents contents, std::size_t at) const {
  const std::uint64_t bits = bits_at(contents, at, element_.size);
  const unsigned unused = 64 - 8 * element_.size;
  switch (element_.kind) {
    case ElementType::real:
      return element_.size == sizeof(float) ? fmt::format("{}", number_at<float>(contents, at))
                                            : fmt::format("{}", number_at<double>(contents, at));
    case ElementType::signed_integer:
      return fmt::format("{}", static_cast<std::int64_t>(bits << unused) >> unused);
    case ElementType::unsigned_integer:
      return fmt::format("{}", bits);
    default:
      return fmt::format("{:#04x}", bits);
  }
}

std::string BufferComparison::place(std::size_t at) const {
  if (element_.kind == ElementType::none) return fmt::format("byte {}", at);
  if (element_.width == 1) return fmt::format("index {}", at);
  const std::size_t stride = element_.width == 3 ? 4 : element_.width;
  return fmt::format("index {}, component {}", at / stride, at % stride);
}

}  // namespace surefoot::verify
