#include "backend/build_options.hpp"

namespace surefoot {

std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> words;
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t at = 0; at < options.size(); ++at) {
    const char letter = options[at];
    if (open_quote == 0 && std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const char next = at + 1 < options.size() ? options[at + 1] : '\0';
    const bool escapes = letter == '\\' && next != '\0' && open_quote != '\'' &&
                         (open_quote == 0 || next == '"' || next == '\\');
    if (escapes) {
      words.back() += options[++at];
    } else if (open_quote != 0 && letter == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    } else {
      words.back() += letter;
    }
  }
  return words;
}

}  // namespace surefoot
