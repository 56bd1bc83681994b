#include "recovery/replay/judgement.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace surefoot {
namespace {

using Agreement = Judgement::Agreement;

/// Each kind is sorted.
struct Numbers {
  std::vector<float> all;
  std::vector<std::string_view> integers;
};

Numbers numbers_in(std::string_view text) {
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0;
  };
  Numbers numbers;
  for (const char *next = text.begin(), *end = text.end(); next != end;) {
    float number = 0;
    const auto [stop, error] = std::from_chars(next, end, number);
    // That leaves out addresses, which are in hexadecimal.
    if (error == std::errc() && std::isfinite(number) && (stop == end || !is_word(*stop))) {
      numbers.all.push_back(number);
      const std::string_view digits(next, stop);
      if (digits.find_first_of(".eE") == std::string_view::npos) numbers.integers.push_back(digits);
      next = stop;
    } else {
      next = std::max(next + 1, std::find_if_not(next, end, is_word));
    }
  }
  std::ranges::sort(numbers.all);
  std::ranges::sort(numbers.integers);
  return numbers;
}

/// A vector of three takes the room of four, and each compiler leaves what it likes in the last.
/// This gives the comparable part of a replay the padding that was seen.
void copy_padding(const KeptPiece& seen, ElementType element, ByteView kept, Bytes& fresh) {
  Bytes is_padding(seen.extent.bytes());
  auto next = is_padding.begin();
  for (std::uint64_t slice = 0; slice < seen.extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < seen.extent.rows; ++row) {
      const std::uint64_t begin = seen.in_buffer.of_row(row, slice);
      for (std::uint64_t offset = begin; offset < begin + seen.extent.width; ++offset) {
        *next++ = offset / element.size % 4 == 3 ? std::byte{1} : std::byte{0};
      }
    }
  }
  is_padding = comparable_part(seen, is_padding);
  for (std::size_t index = 0; index < fresh.size(); ++index) {
    if (is_padding[index] != std::byte{0}) fresh[index] = kept[index];
  }
}

}  // namespace

Bytes comparable_part(const KeptPiece& seen, ByteView data) {
  return seen.value ? Bytes(data.begin(), data.end()) : seen.samples_of(data);
}

Judgement judge(const KeptPiece& seen, ByteView replayed, const Changes::Contents& contents) {
  const Bytes samples = seen.value ? Bytes() : seen.samples_of(replayed);
  const ByteView kept = seen.value ? ByteView(seen.value.get(), replayed.size()) : seen.samples;
  ByteView fresh = seen.value ? replayed : samples;
  const bool are_equal = std::ranges::equal(kept, fresh);
  if (seen.value ? are_equal : seen.hash && *seen.hash == hash_of(replayed)) return {};
  if (are_equal && !seen.hash) return {Agreement::by_samples};

  Bytes padded;
  if (contents.element.width == 3) {
    padded.assign(fresh.begin(), fresh.end());
    copy_padding(seen, contents.element, kept, padded);
    fresh = padded;
    if (std::ranges::equal(kept, fresh)) {
      return {seen.value ? Agreement::close : Agreement::by_samples};
    }
  }

  const Difference difference = compare_values(kept, fresh, contents.element);
  const bool has_floats =
      contents.element.kind == ElementType::real || contents.element.kind == ElementType::none;
  // Rounding can move a narrow channel by a whole step, and GPUs interpolate with 8-bit weights.
  const bool is_coarse = contents.is_pixels && (contents.element.size < sizeof(float) ||
                                                (contents.variance & variance::device) != 0);
  const bool is_close = is_coarse ? difference.far == 0 : has_floats && difference.apart == 0;
  if (contents.variance != 0 && is_close) {
    return {seen.value ? Agreement::close : Agreement::by_samples, difference};
  }
  const bool is_a_sum = seen.value &&
                        (contents.variance & (variance::order | variance::groups)) != 0 &&
                        are_parts_of_one_sum(kept, fresh, contents.element);
  return {is_a_sum ? Agreement::in_sum : Agreement::none, difference};
}

Judgement judge_printed(std::string_view seen, std::string_view replayed, Variance variance) {
  if (seen == replayed) return {};
  const Numbers one = numbers_in(seen);
  const Numbers other = numbers_in(replayed);
  if (one.all.size() != other.all.size()) return {Agreement::unknown};
  // %g prints some floats as integers.
  if ((variance & variance::rounding) == 0 && one.integers.size() == other.integers.size() &&
      one.integers != other.integers) {
    return {Agreement::none};
  }
  const Difference difference =
      compare_values(std::as_bytes(std::span(one.all)), std::as_bytes(std::span(other.all)),
                     {ElementType::real, 4});
  return {difference.apart == 0 ? Agreement::close : Agreement::none, difference};
}

}  // namespace surefoot
