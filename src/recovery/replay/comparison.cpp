#include "recovery/replay/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "hal/pixels.hpp"

namespace surefoot {
namespace {

constexpr double far_share = 0.01;

/// Doubles often hold sums of floats.
template <typename Real>
constexpr double tolerance = sizeof(Real) == 4 ? 1e-3 : 1e-5;
template <typename Real>
constexpr double last_digits = sizeof(Real) == 4 ? 3e-5 : 1e-11;

template <typename Value>
Value value_at(ByteView bytes, std::size_t offset) {
  Value value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// Small integers look like subnormal floats, and negative ones like NaNs.
bool is_ordinary(double value) {
  return value == 0 || (std::abs(value) > 1e-30 && std::abs(value) < 1e15);
}

/// The magnitude that most values stay below. A difference of two such values may be near zero and
/// still carry their rounding.
template <typename Real>
double typical_magnitude(ByteView bytes) {
  constexpr std::size_t most_samples = 1021;
  const std::size_t count = bytes.size() / sizeof(Real);
  std::vector<double> magnitudes;
  for (std::size_t index = 0; index < count; index += count / most_samples + 1) {
    const double value = value_at<Real>(bytes, index * sizeof(Real));
    if (value != 0 && is_ordinary(value)) magnitudes.push_back(std::abs(value));
  }
  if (magnitudes.empty()) return 0;
  const auto rank = magnitudes.begin() + static_cast<std::ptrdiff_t>(magnitudes.size() * 3 / 4);
  std::ranges::nth_element(magnitudes, rank);
  return *rank;
}

bool are_within(double share, double one, double other, double typical) {
  if (!std::isfinite(one) || !std::isfinite(other)) {
    return one == other || (std::isnan(one) && std::isnan(other));
  }
  constexpr double flushed_to_zero = 1.2e-38;
  return std::abs(one - other) <=
         share * std::max({std::abs(one), std::abs(other), typical}) + flushed_to_zero;
}

template <typename Real>
Difference compare_reals(ByteView seen, ByteView replayed) {
  const double typical = typical_magnitude<Real>(seen);
  Difference difference{seen.size() / sizeof(Real)};
  for (std::size_t offset = 0; offset < seen.size(); offset += sizeof(Real)) {
    const double one = value_at<Real>(seen, offset);
    const double other = value_at<Real>(replayed, offset);
    difference.apart += are_within(tolerance<Real>, one, other, typical) ? 0 : 1;
    difference.far += are_within(far_share, one, other, typical) ? 0 : 1;
    difference.drifted += are_within(last_digits<Real>, one, other, typical) ? 0 : 1;
  }
  return difference;
}

Bytes widened_halves(ByteView halves) {
  Bytes floats(2 * halves.size());
  for (std::size_t offset = 0; offset < halves.size(); offset += 2) {
    const float value = float_of_half(value_at<std::uint16_t>(halves, offset));
    std::memcpy(&floats[2 * offset], &value, sizeof value);
  }
  return floats;
}

Difference compare_integers(ByteView seen, ByteView replayed, std::size_t size, bool is_signed) {
  const auto number = [&](ByteView bytes, std::size_t offset) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data() + offset, size);
    const std::size_t unused = 64 - 8 * size;
    return is_signed ? static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused)
                     : static_cast<double>(bits);
  };
  Difference difference{seen.size() / size};
  for (std::size_t offset = 0; offset < seen.size(); offset += size) {
    if (std::memcmp(seen.data() + offset, replayed.data() + offset, size) == 0) continue;
    ++difference.apart;
    const bool is_near =
        are_within(far_share, number(seen, offset), number(replayed, offset), 1 / far_share);
    difference.far += is_near ? 0 : 1;
  }
  return difference;
}

Difference compare_words(ByteView seen, ByteView replayed) {
  const double typical_float = typical_magnitude<float>(seen);
  const double typical_double = typical_magnitude<double>(seen);
  const auto look_close = [&]<typename Real>(Real /*type*/, std::size_t offset, double typical) {
    if (offset + sizeof(Real) > seen.size()) return false;
    const double one = value_at<Real>(seen, offset);
    const double other = value_at<Real>(replayed, offset);
    return is_ordinary(one) && is_ordinary(other) &&
           are_within(tolerance<Real>, one, other, typical);
  };
  Difference difference{seen.size() / 4};
  for (std::size_t offset = 0; offset < seen.size(); offset += 4) {
    if (value_at<std::uint32_t>(seen, offset) == value_at<std::uint32_t>(replayed, offset) ||
        look_close(float{}, offset, typical_float)) {
      continue;
    }
    // An integer in front of a float would pass for a double's last bits. Those are seldom small.
    const auto is_small = [&](ByteView bytes) {
      return std::abs(std::int64_t{value_at<std::int32_t>(bytes, offset)}) < (1 << 24);
    };
    const bool may_be_low_half = offset % 8 == 0 && !(is_small(seen) && is_small(replayed));
    if (may_be_low_half && look_close(double{}, offset, typical_double)) {
      offset += 4;
    } else {
      ++difference.apart;
    }
  }
  difference.far = difference.apart;
  return difference;
}

template <typename Real>
bool have_one_sum(ByteView seen, ByteView replayed) {
  const auto sorted = [](ByteView bytes) {
    std::vector<Real> values(bytes.size() / sizeof(Real));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    if (!std::ranges::all_of(values, [](Real value) { return std::isfinite(value); })) values = {};
    std::ranges::sort(values);
    return values;
  };
  const std::vector<Real> one = sorted(seen);
  const std::vector<Real> other = sorted(replayed);
  if (one.empty() || other.empty()) return false;
  if (compare_reals<Real>(std::as_bytes(std::span(one)), std::as_bytes(std::span(other))).apart ==
      0) {
    return false;
  }
  double gap = 0;
  double magnitude = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    gap += static_cast<double>(one[index]) - other[index];
    magnitude += std::abs(one[index]);
  }
  return std::abs(gap) <= tolerance<double> * magnitude;
}

}  // namespace

Difference compare_values(ByteView seen, ByteView replayed, ElementType element) {
  const std::size_t size = element.kind == ElementType::none ? 4 : element.size;
  if (size > 8 || seen.size() % size != 0) return compare_integers(seen, replayed, 1, false);
  if (element.kind == ElementType::none) return compare_words(seen, replayed);
  if (element.kind == ElementType::real && size == 2) {
    return compare_reals<float>(widened_halves(seen), widened_halves(replayed));
  }
  if (element.kind == ElementType::real && size == 4) return compare_reals<float>(seen, replayed);
  if (element.kind == ElementType::real && size == 8) return compare_reals<double>(seen, replayed);
  return compare_integers(seen, replayed, size, element.kind == ElementType::signed_integer);
}

bool are_parts_of_one_sum(ByteView seen, ByteView replayed, ElementType element) {
  if (element.kind != ElementType::real || seen.size() % element.size != 0) return false;
  return element.size == 8 ? have_one_sum<double>(seen, replayed)
                           : element.size == 4 && have_one_sum<float>(seen, replayed);
}

}  // namespace surefoot
