#include "source/build_options.hpp"

#include <algorithm>

#include "hal/features.hpp"
#include "support/text.hpp"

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

ParsedOptions::Macro macro_option(std::string_view flag, std::string value) {
  value.resize(std::min(value.find_first_of("\r\n"), value.size()));
  std::string name = value.substr(0, value.find_first_of("=( \t"));
  if (flag == "-U") return {std::move(name), "#undef " + value + "\n"};
  const std::size_t equals = value.find('=');
  if (equals == std::string::npos) return {std::move(name), "#define " + value + " 1\n"};
  value[equals] = ' ';
  // The empty line ends the directive even if the value ends with a backslash.
  return {std::move(name), "#define " + value + "\n\n"};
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

std::optional<unsigned> language_version(std::string_view options) {
  std::optional<unsigned> version;
  for (const std::string& word : split_options(options)) {
    if (!word.starts_with("-cl-std=")) continue;
    const bool is_cpp = lower_case(word).starts_with("-cl-std=clc++");
    version = !is_cpp ? version_in(word) : word.ends_with("2021") ? 300 : 200;
  }
  return version;
}

ParsedOptions::ParsedOptions(std::string_view options) {
  const std::vector<std::string> words = split_options(options);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string flag = words[at].substr(0, 2);
    if (flag != "-D" && flag != "-U" && flag != "-I") {
      if (flag != "-w" && flag != "-W") switches += words[at] + ' ';
      continue;
    }
    const bool is_apart = words[at] == flag && at + 1 < words.size();
    std::string value = is_apart ? words[++at] : words[at].substr(2);
    if (flag == "-I") {
      directories.push_back(std::move(value));
    } else {
      macros.push_back(macro_option(flag, std::move(value)));
    }
  }
}

bool ParsedOptions::sets_macro(std::string_view name) const {
  return std::ranges::find(macros, name, &Macro::name) != macros.end();
}

std::string ParsedOptions::macro_directives() const {
  std::string text;
  for (const Macro& macro : macros) text += macro.directive;
  return text;
}

}  // namespace surefoot
