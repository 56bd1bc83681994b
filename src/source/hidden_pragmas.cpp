#include "source/hidden_pragmas.hpp"

#include <algorithm>
#include <map>

namespace surefoot {
namespace {

using Words = std::vector<std::string>;
using Graph = std::multimap<std::string, std::string>;

/// The identifiers among `tokens`, and those inside their strings.
Words words_of(Tokens tokens) {
  Words words;
  for (const Token& token : tokens) {
    if (token.kind == Token::identifier) words.push_back(token.spelling);
    if (token.kind != Token::literal) continue;
    std::string inside = token.spelling;
    std::ranges::replace_if(
        inside, [](char letter) { return letter == '"' || letter == '\\'; }, ' ');
    for (Token& inner : tokenize(inside)) {
      if (inner.kind == Token::identifier) words.push_back(std::move(inner.spelling));
    }
  }
  return words;
}

std::set<std::string> reached_from(Words waiting, const Graph& graph) {
  std::set<std::string> reached;
  while (!waiting.empty()) {
    const auto [word, is_new] = reached.insert(std::move(waiting.back()));
    waiting.pop_back();
    if (!is_new) continue;
    for (auto [edge, end] = graph.equal_range(*word); edge != end; ++edge)
      waiting.push_back(edge->second);
  }
  return reached;
}

}  // namespace

HiddenPragmas find_hidden_pragmas(std::span<const SourceFile* const> files) {
  const auto mention = [&](std::string_view word) {
    return std::ranges::any_of(
        files, [&](const SourceFile* file) { return file->text.find(word) != std::string::npos; });
  };
  if (!mention("_Pragma") || !(mention("once") || mention("pop_macro"))) return {};

  Graph expansions;
  Graph users;
  for (const SourceFile* file : files) {
    for (const SourceFile::Directive& directive : file->directives) {
      const auto& macro = directive.definition;
      if (!macro) continue;
      for (const std::string& word : words_of(macro->body)) {
        expansions.emplace(macro->name, word);
        users.emplace(word, macro->name);
      }
    }
  }
  const auto to_pragma = reached_from({"_Pragma"}, users);
  const auto to_once = reached_from({"once"}, users);
  const auto to_pop = reached_from({"pop_macro"}, users);

  HiddenPragmas found;
  Words beside_pops;
  for (const SourceFile* file : files) {
    for (Tokenizer tokenizer(file->text); const Line* line = tokenizer.next_line();) {
      if (line->is_directive()) continue;
      const Words words = words_of(line->tokens);
      const auto leads = [&](const std::set<std::string>& way) {
        return std::ranges::any_of(words, [&](const auto& word) { return way.contains(word); });
      };
      if (!leads(to_pragma)) continue;
      if (leads(to_once)) found.once.insert(file);
      if (leads(to_pop)) beside_pops.insert(beside_pops.end(), words.begin(), words.end());
    }
  }
  found.popped = reached_from(std::move(beside_pops), expansions);
  return found;
}

}  // namespace surefoot
