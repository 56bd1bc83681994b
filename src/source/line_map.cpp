#include "source/line_map.hpp"

#include <algorithm>
#include <charconv>

namespace surefoot {

LineMap::LineMap(std::string_view text) {
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) follow(*line);
}

void LineMap::follow(const Line& directive) {
  // What a preprocessor writes has no word "line": # 12 "file".
  const bool is_marker = directive.is_directive() && directive.tokens.size() > 1 &&
                         directive.tokens[1].kind == Token::number;
  const Tokens operands = is_marker ? Tokens(directive.tokens).subspan(1) : directive.operands();
  if ((!is_marker && directive.directive() != "line") || operands.empty()) return;
  const std::string_view digits = operands[0].spelling;
  Place place{ranges_.empty() ? "" : ranges_.back().place.file};
  if (std::from_chars(digits.begin(), digits.end(), place.line).ec != std::errc()) return;
  if (operands.size() > 1 && operands[1].kind == Token::literal) {
    const std::string& quoted = operands[1].spelling;
    place.file = quoted.substr(1, quoted.size() - 2);
  }
  ranges_.push_back({directive.next_number, std::move(place)});
}

std::optional<LineMap::Place> LineMap::place_of(std::size_t line) const {
  const auto next = std::ranges::upper_bound(ranges_, line, {}, &Range::first_line);
  if (next == ranges_.begin()) return std::nullopt;
  const auto& [first_line, place] = *(next - 1);
  return Place{place.file, place.line + (line - first_line)};
}

}  // namespace surefoot
