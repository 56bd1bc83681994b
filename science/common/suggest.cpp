#include "common/suggest.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/text.hpp"

namespace surefoot::science {
namespace {

std::string folded_name(std::string_view name) {
  std::string folded = lower_case(name);
  std::ranges::replace(folded, '-', '_');
  return folded;
}

/// The insertions, deletions, substitutions and swaps of neighbours that turn one into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] != to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_name(std::string_view word, std::span<const std::string> names) {
  constexpr std::size_t longest_word = 200;
  if (word.size() > longest_word) return std::nullopt;
  const std::string typed = folded_name(word);
  std::optional<std::string> nearest;
  std::size_t least = std::string::npos;
  for (const std::string& name : names) {
    const std::string known = folded_name(name);
    const std::size_t distance = edit_distance(typed, known);
    const bool overlaps = std::min(typed.size(), known.size()) >= 3 &&
                          (known.find(typed) != known.npos || typed.find(known) != typed.npos);
    if (distance < least && (overlaps || distance <= (typed.size() + 1) / 3)) {
      least = distance;
      nearest = name;
    }
  }
  return nearest;
}

std::string suggestion(std::string_view word, std::span<const std::string> names) {
  if (const auto nearest = nearest_name(word, names)) {
    return "; did you mean " + in_quotes(*nearest) + "?";
  }
  std::string choices;
  for (const std::string& name : names) {
    choices += (choices.empty() ? "; the choices are " : ", ") + printable(name);
  }
  return choices;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = 200;
  if (text.size() <= shown) return "'" + printable(text) + "'";
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (shown > 0 && continues_character(text[shown])) --shown;
  return "'" + printable(text.substr(0, shown)) + "...'";
}

}  // namespace surefoot::science
