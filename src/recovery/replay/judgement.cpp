#include "recovery/replay/judgement.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace surefoot {
namespace {

using Agreement = Judgement::Agreement;

std::vector<float> numbers_in(std::string_view text) {
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0;
  };
  std::vector<float> numbers;
  for (const char *next = text.begin(), *end = text.end(); next != end;) {
    float number = 0;
    const auto [stop, error] = std::from_chars(next, end, number);
    // That leaves out addresses, which are in hexadecimal.
    if (error == std::errc() && std::isfinite(number) && (stop == end || !is_word(*stop))) {
      numbers.push_back(number);
      next = stop;
    } else {
      next = std::max(next + 1, std::find_if_not(next, end, is_word));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

Bytes comparable_part(const KeptPiece& seen, ByteView data) {
  return seen.value ? Bytes(data.begin(), data.end()) : seen.samples_of(data);
}

Judgement judge(const KeptPiece& seen, ByteView replayed, const Changes::Contents& contents) {
  const Bytes samples = seen.value ? Bytes() : seen.samples_of(replayed);
  const ByteView kept = seen.value ? ByteView(seen.value.get(), replayed.size()) : seen.samples;
  const ByteView fresh = seen.value ? replayed : samples;
  const bool are_equal = std::ranges::equal(kept, fresh);
  if (seen.value ? are_equal : seen.hash && *seen.hash == hash_of(replayed)) return {};
  if (are_equal && !seen.hash) return {Agreement::by_samples};

  const Difference difference = compare_values(kept, fresh, contents.element);
  const bool has_floats =
      contents.element.kind == ElementType::real || contents.element.kind == ElementType::none;
  if (contents.variance != 0 && has_floats && difference.apart == 0) {
    return {seen.value ? Agreement::close : Agreement::by_samples, difference};
  }
  const bool is_a_sum = seen.value &&
                        (contents.variance & (variance::order | variance::groups)) != 0 &&
                        are_parts_of_one_sum(kept, fresh, contents.element);
  return {is_a_sum ? Agreement::in_sum : Agreement::none, difference};
}

Judgement judge_printed(std::string_view seen, std::string_view replayed) {
  if (seen == replayed) return {};
  const std::vector<float> one = numbers_in(seen);
  const std::vector<float> other = numbers_in(replayed);
  if (one.size() != other.size()) return {Agreement::unknown};
  const Difference difference = compare_values(
      std::as_bytes(std::span(one)), std::as_bytes(std::span(other)), {ElementType::real, 4});
  return {difference.apart == 0 ? Agreement::close : Agreement::none, difference};
}

}  // namespace surefoot
