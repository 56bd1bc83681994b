#include "source/build_options.hpp"

namespace surefoot {
namespace {

bool single_quote_may_open(std::string_view word_so_far) {
  return word_so_far.empty() || word_so_far == "-D" || word_so_far == "-I";
}

/// The length of the constant, such as '"' or '\n', that the quote at the start of `text` opens.
/// It is 1 if there is none.
std::size_t character_constant_length(std::string_view text) {
  const std::size_t end =
      text.starts_with("'\\") ? text.find_first_not_of("0123456789abcdefABCDEF", 3) : 2;
  return end < text.size() && text[end] == '\'' ? end + 1 : 1;
}

}  // namespace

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
    } else if (open_quote == 0 && letter == '\'' && !single_quote_may_open(words.back())) {
      const std::size_t length = character_constant_length(options.substr(at));
      words.back() += options.substr(at, length);
      at += length - 1;
    } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    } else {
      words.back() += letter;
    }
  }
  return words;
}

}  // namespace surefoot
