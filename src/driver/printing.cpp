#include "driver/printing.hpp"

#include <algorithm>
#include <string_view>

namespace surefoot::driver {
namespace {

bool is_word_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// The length of the comment, literal, word or other character that starts `text`.
std::size_t token_length(std::string_view text) {
  const auto through = [&](std::string_view end) {
    return std::min(text.find(end, 2), text.size() - end.size()) + end.size();
  };
  if (text.starts_with("//")) return through("\n");
  if (text.starts_with("/*")) return through("*/");
  if (text[0] == '"' || text[0] == '\'') {
    std::size_t at = 1;
    while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
      at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
  }
  return std::max<std::size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin(), 1);
}

}  // namespace

bool may_print(const SourceUnit& unit) {
  if (unit.options.find("printf") != std::string::npos) return true;
  std::string_view previous;
  for (std::string_view rest = unit.text; !rest.empty();) {
    const std::string_view token = rest.substr(0, token_length(rest));
    rest.remove_prefix(token.size());
    if (token == " " || token == "\t") continue;
    if (token == "printf" || (previous == "include" && is_word_letter(token[0]))) return true;
    previous = token;
  }
  return false;
}

}  // namespace surefoot::driver
