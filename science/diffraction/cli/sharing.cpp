#include "sharing.hpp"

#include <algorithm>
#include <cstring>

namespace surefoot::diffraction::cli {
namespace {

template <typename Values>
Values from_bytes(const science::Ranks::Bytes& bytes) {
  Values values(bytes.size() / sizeof(typename Values::value_type), {});
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(values.data()));
  return values;
}

}  // namespace

Series agree_on_series(const science::Ranks& ranks, const std::vector<std::string>& names) {
  std::vector<std::size_t> numbers;
  ranks.together([&] {
    if (!ranks.is_first()) return;
    const Series series = Series::of(names);
    for (const auto& [name, frames, shape] : series.files()) {
      numbers.insert(numbers.end(), {frames, shape.rows, shape.columns});
    }
  });
  const auto bytes = std::as_bytes(std::span(numbers));
  numbers = from_bytes<std::vector<std::size_t>>(ranks.broadcast({bytes.begin(), bytes.end()}));
  if (numbers.size() != 3 * names.size()) {
    throw Error(Fault::caller, "the ranks were given different lists of frames");
  }
  std::vector<Series::File> files;
  for (std::size_t at = 0; at < numbers.size(); at += 3) {
    files.push_back({names[at / 3], numbers[at], {numbers[at + 1], numbers[at + 2]}});
  }
  return Series(std::move(files));
}

int largest_of_all(const science::Ranks& ranks, int value) {
  const std::uint64_t mine = value;
  return static_cast<int>(std::ranges::max(ranks.exchange({&mine, 1})));
}

void send_outcome(const science::Ranks& ranks, const Outcome& outcome) {
  ranks.send(0, std::as_bytes(std::span(outcome.error)));
  const Pattern& pattern = outcome.pattern;
  for (const auto* values :
       {&pattern.intensity, &pattern.sigma, &pattern.count, &pattern.correlations}) {
    ranks.send(0, std::as_bytes(std::span(*values)));
  }
}

Outcome receive_outcome(const science::Ranks& ranks, int from) {
  Outcome outcome{.pattern = {}, .error = from_bytes<std::string>(ranks.receive(from).bytes)};
  Pattern& pattern = outcome.pattern;
  for (auto* values : {&pattern.intensity, &pattern.sigma, &pattern.count, &pattern.correlations}) {
    *values = from_bytes<std::vector<float>>(ranks.receive(from).bytes);
  }
  return outcome;
}

}  // namespace surefoot::diffraction::cli
