#include "verify/judge/omission.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace surefoot::verify {
namespace {

constexpr std::uint64_t shortest_omission = 32;

std::uint64_t bits_of(Contents contents, std::uint64_t offset, ElementType element) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, contents.data() + offset, element.size);
  return bits;
}

/// Any change of an integer counts alike.
double size_of_change(std::uint64_t from, std::uint64_t to, ElementType element) {
  if (element.kind != ElementType::real) return 1;
  const auto real = [&](std::uint64_t bits) -> double {
    return element.size == sizeof(double) ? std::bit_cast<double>(bits)
                                          : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  };
  const double size = std::abs(real(to) - real(from));
  return std::isfinite(size) ? size : 0;
}

/// Of the components that the engine has changed.
struct Tally {
  ByteRange range;
  std::uint64_t count = 0;
  std::uint64_t unlike_the_last = 0;
  double change = 0;

  [[nodiscard]] double mean_change() const { return change / static_cast<double>(count); }
};

}  // namespace

std::optional<ByteRange> find_omission(Contents before, Contents expected, Contents found,
                                       ElementType element) {
  Tally written;
  Tally stretch;
  Tally longest;
  std::uint64_t omitted = 0;
  std::uint64_t last_old = 0;
  std::uint64_t last_new = 0;
  for (std::uint64_t offset = 0; offset + element.size <= expected.size(); offset += element.size) {
    const std::uint64_t old = bits_of(before, offset, element);
    const std::uint64_t fresh = bits_of(expected, offset, element);
    const bool is_left = bits_of(found, offset, element) == old;
    if (!is_left || (old != fresh && old != last_old)) stretch = {};
    if (old == fresh) continue;
    Tally& tally = is_left ? stretch : written;
    tally.range = {tally.count == 0 ? offset : tally.range.begin, offset + element.size};
    ++tally.count;
    tally.unlike_the_last += fresh != last_new ? 1 : 0;
    tally.change += size_of_change(old, fresh, element);
    omitted += is_left ? 1 : 0;
    last_old = old;
    last_new = fresh;
    if (stretch.count > longest.count) longest = stretch;
  }
  if (longest.count < shortest_omission || written.count < omitted ||
      2 * longest.unlike_the_last < longest.count ||
      10 * longest.mean_change() < written.mean_change()) {
    return std::nullopt;
  }
  return longest.range;
}

bool omits(ByteRange stretch, Contents before, Contents expected, Contents other,
           ElementType element) {
  std::uint64_t changed = 0;
  std::uint64_t left = 0;
  for (std::uint64_t offset = stretch.begin; offset < stretch.end; offset += element.size) {
    const std::uint64_t old = bits_of(before, offset, element);
    if (old == bits_of(expected, offset, element)) continue;
    ++changed;
    left += old == bits_of(other, offset, element) ? 1 : 0;
  }
  return 4 * left > changed;
}

}  // namespace surefoot::verify
