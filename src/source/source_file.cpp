#include "source/source_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace surefoot {
namespace {

bool is_pragma_once(const Line& line) {
  const std::vector<Token>& tokens = line.tokens;
  if (line.directive() == "pragma") return tokens.size() > 2 && tokens[2] == "once";
  return tokens.size() == 4 && tokens[0] == "_Pragma" && tokens[2] == "\"once\"";
}

/// `text` behind a guard on `macro`, which it defines in place of each `#pragma once`. Empty if it
/// has none.
std::string with_once_as_guard(const std::string& text, const std::string& macro) {
  if (macro.empty() || text.find("once") == std::string::npos) return {};
  std::string body;
  std::size_t copied = 0;
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    if (!is_pragma_once(*line)) continue;
    const std::string_view pragma(&text[line->begin()], line->end - line->begin());
    body.append(text, copied, line->begin() - copied).append("#define " + macro);
    body.append(std::max<std::size_t>(std::ranges::count(pragma, '\n'), 1), '\n');
    copied = line->end;
  }
  if (copied == 0) return {};
  return fmt::format("#ifndef {}\n#line 1\n{}{}#endif\n", macro, body, text.substr(copied));
}

/// Whether it was there.
bool rename_include_level(std::string& text) {
  constexpr std::string_view name = "__INCLUDE_LEVEL__";
  if (text.find(name) == std::string::npos) return false;
  std::string renamed;
  std::size_t copied = 0;
  for (const Token& token : tokenize(text)) {
    if (token != name) continue;
    renamed.append(text, copied, token.begin - copied).append(include_level_macro);
    copied = token.end;
  }
  text = renamed.append(text, copied);
  return copied != 0;
}

void note_pragma_words(SourceFile& file, const Line& line) {
  if (line.directive() == "pragma") return;
  for (const Token& token : line.tokens) {
    file.has_pragma_operator |= token == "_Pragma";
    file.names_once_or_pop |= token == "once" || token == "\"once\"" || token == "_macro" ||
                              token.spelling.find("pop_macro") != std::string::npos;
  }
}

void find_guard(SourceFile& file, std::size_t opening, std::size_t closing) {
  SourceFile::Directive& test = file.directives[opening];
  if (file.directives[closing].line.end - test.line.begin() < file.text.size() / 2) return;
  const Tokens tested = test.line.operands();
  for (std::size_t at = opening; at < closing; ++at) {
    const auto& definition = file.directives[at].definition;
    if (!definition || std::ranges::count(tested, definition->name, &Token::spelling) == 0)
      continue;
    test.is_guard = true;
    file.guards.push_back(definition->name);
  }
}

/// False if they do not match.
bool match_conditionals(SourceFile& file) {
  struct Open {
    std::size_t opening, branch;
  };
  constexpr std::size_t deepest_guard = 2;
  std::vector<Open> open;
  std::size_t last_include = 0;
  for (std::size_t at = 0; at < file.directives.size(); ++at) {
    const Line& line = file.directives[at].line;
    if (line.includes()) last_include = at;
    if (line.opens_conditional()) open.push_back({at, at});
    if (!line.continues_conditional() && !line.closes_conditional()) continue;
    if (open.empty()) return false;
    file.directives[std::exchange(open.back().branch, at)].branch_end = at;
    if (!line.closes_conditional()) continue;
    const std::size_t opening = open.back().opening;
    file.directives[opening].selects_headers = last_include > opening;
    if (open.size() <= deepest_guard) find_guard(file, opening, at);
    open.pop_back();
  }
  return open.empty();
}

}  // namespace

SourceFile::SourceFile(std::string file_name, std::string_view contents,
                       const std::string& once_macro)
    : name(std::move(file_name)), text(without_byte_order_mark(contents)) {
  // Compilers skip a NUL in a header, but end the source that they are given at one.
  std::ranges::replace(text, '\0', ' ');
  text += "\n\n";  // The second ends the last line even if it has a backslash.
  uses_include_level = rename_include_level(text);
  if (std::string guarded = with_once_as_guard(text, once_macro); !guarded.empty()) {
    text = std::move(guarded);
    once_guard = once_macro;
  }
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    if (line->is_directive())
      directives.push_back({*line, MacroDefinition::of(*line), ends_with_code});
    ends_with_code = !line->is_directive();
    note_pragma_words(*this, *line);
  }
  if (!match_conditionals(*this)) {
    for (Directive& directive : directives) directive.branch_end = 0;
  }
}

}  // namespace surefoot
