#include "source/source_outline.hpp"

#include <algorithm>

namespace surefoot {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' || (letter & 0x80) != 0;
}

bool is_word(std::string_view token) {
  return !token.empty() && is_word_letter(token[0]) && (token[0] < '0' || token[0] > '9');
}

/// Words, numbers, literals, ## and single signs.
std::vector<std::string_view> tokens_of(std::string_view line) {
  std::vector<std::string_view> tokens;
  for (std::size_t at = 0; (at = line.find_first_not_of(" \t\r\f\v", at)) < line.size();) {
    std::size_t end = at + (line.substr(at).starts_with("##") ? 2 : 1);
    if (is_word_letter(line[at])) {
      while (end < line.size() && is_word_letter(line[end])) ++end;
    } else if (line[at] == '"' || line[at] == '\'') {
      while (end < line.size() && line[end] != line[at]) end += line[end] == '\\' ? 2 : 1;
      ++end;
    }
    tokens.push_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

int depth_change(std::string_view token) {
  return token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0;
}

}  // namespace

SourceOutline::SourceOutline(std::string_view code) {
  for (const std::string_view other_spelling : {"<%", "%>", "%:", "?\?<", "?\?>", "?\?="}) {
    nests_plainly_ = nests_plainly_ && code.find(other_spelling) == std::string_view::npos;
  }
  while (!code.empty()) {
    const std::size_t end = std::min(code.find_first_of("\n\r"), code.size() - 1) + 1;
    const Words tokens = tokens_of(code.substr(0, end - (code[end - 1] == '\n' ? 1 : 0)));
    code.remove_prefix(end);
    if (!tokens.empty() && tokens[0] == "#") {
      read_directive(tokens);
    } else {
      for (const std::string_view token : tokens) read_token(token);
    }
  }
  nests_plainly_ = nests_plainly_ && depth_ == 0;
}

void SourceOutline::mention(std::string_view word, std::size_t definition) {
  std::vector<std::size_t>& places = mentions_[word];
  if (places.empty() || places.back() != definition) places.push_back(definition);
}

void SourceOutline::read_directive(const Words& tokens) {
  const std::string_view name = tokens.size() > 1 ? tokens[1] : "";
  if (name == "define" && tokens.size() > 2) {
    const std::size_t macro = definitions_.size();
    definitions_.push_back({.names = {tokens[2]}, .is_macro = true});
    macros_.insert(tokens[2]);
    int depth = 0;
    for (const std::string_view token : std::ranges::subrange(tokens.begin() + 3, tokens.end())) {
      if (is_word(token)) mention(token, macro);
      if (token == "##") pasting_macros_.push_back(macro);
      depth += depth_change(token);
      nests_plainly_ = nests_plainly_ && depth >= 0;
    }
    nests_plainly_ = nests_plainly_ && depth == 0;
    return;
  }
  if (name.starts_with("if")) {
    depths_of_conditionals_.push_back(depth_);
  } else if (name.starts_with("el") || name == "endif") {
    if (depths_of_conditionals_.empty()) return;
    nests_plainly_ = nests_plainly_ && depths_of_conditionals_.back() == depth_;
    if (name == "endif") depths_of_conditionals_.pop_back();
  } else {
    return;
  }
  // A conditional here could choose between two names.
  if (depth_ == 0 && is_word(previous_)) definitions_[open_].is_obscure = true;
}

void SourceOutline::read_token(std::string_view token) {
  Definition& definition = definitions_[open_];
  if (is_word(token)) {
    mention(token, open_);
    if (depth_ == 0) definition.heading.push_back(token);
  } else if (token == "(" && depth_ == 0) {
    if (!is_word(previous_)) definition.is_obscure = true;
    if (!previous_.starts_with("__attribute")) definition.names.push_back(previous_);
  }
  depth_ += depth_change(token);
  nests_plainly_ = nests_plainly_ && depth_ >= 0;
  previous_ = token;
  if (depth_ == 0 && (token == ";" || token == "}")) {
    open_ = definitions_.size();
    definitions_.emplace_back();
  }
}

/// Whether it is a function whose names are known, and beside which no macro defines another.
bool SourceOutline::is_plain(const Definition& definition,
                             const std::unordered_set<std::string_view>& reached) const {
  const auto is_macro = [&](std::string_view word) { return macros_.contains(word); };
  const auto is_reached_macro = [&](std::string_view word) {
    return is_macro(word) && reached.contains(word);
  };
  return !definition.is_obscure && !definition.names.empty() &&
         std::ranges::none_of(definition.names, is_macro) &&
         std::ranges::none_of(definition.heading, is_reached_macro);
}

FunctionSet SourceOutline::functions_reaching(
    const std::function<bool(std::string_view)>& is_sought) const {
  std::vector<std::size_t> waiting;
  for (const auto& [word, places] : mentions_) {
    if (is_sought(word)) waiting.insert(waiting.end(), places.begin(), places.end());
  }
  if (waiting.empty()) return {};
  if (!nests_plainly_) return {.all = true};
  // Pasting can spell any name.
  waiting.insert(waiting.end(), pasting_macros_.begin(), pasting_macros_.end());

  std::set<std::size_t> reaching;
  std::unordered_set<std::string_view> reached;
  while (!waiting.empty()) {
    const std::size_t index = waiting.back();
    waiting.pop_back();
    if (!reaching.insert(index).second) continue;
    for (const std::string_view name : definitions_[index].names) {
      const auto places = mentions_.find(name);
      if (!reached.insert(name).second || places == mentions_.end()) continue;
      waiting.insert(waiting.end(), places->second.begin(), places->second.end());
    }
  }

  FunctionSet functions;
  for (const std::size_t index : reaching) {
    const Definition& definition = definitions_[index];
    if (definition.is_macro) continue;
    if (!is_plain(definition, reached)) return {.all = true};
    for (const std::string_view name : definition.names) functions.names.emplace(name);
  }
  return functions;
}

}  // namespace surefoot
