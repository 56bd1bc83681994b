#include "source/hidden_pragmas.hpp"

#include <algorithm>

namespace surefoot {
namespace {

constexpr std::size_t most_tries = 8;

void read_pragma(std::string literal, HiddenPragmas::Found& found) {
  std::erase_if(literal, [](char letter) { return letter == '"' || letter == '\\'; });
  const std::vector<Token> words = tokenize(literal);
  found.once |= words.size() == 1 && words[0] == "once";
  if (words.size() == 4 && words[0] == "pop_macro") found.popped.push_back(words[2].spelling);
}

}  // namespace

void HiddenPragmas::note(const SourceFile& file) {
  has_operator_ |= file.has_pragma_operator;
  has_operand_ |= file.names_once_or_pop;
}

HiddenPragmas::Found HiddenPragmas::find_in(std::string_view code, const MacroTable& macros) {
  Found found;
  if (!has_operator_ || !has_operand_) return found;
  const std::vector<Token> tokens = tokenize(code);
  allowance_ += tokens_for_each * tokens.size();
  for (std::size_t choice = 0, choices = 1; choice < std::min(choices, most_tries); ++choice) {
    const auto lookup = [&](const std::string& name) {
      const auto& definitions = macros[name].definitions;
      choices = std::max(choices, definitions.size());
      return definitions.empty() ? nullptr : definitions[std::min(choice, definitions.size() - 1)];
    };
    const auto expanded = expand_macros(tokens, lookup, allowance_);
    for (std::size_t at = 2; expanded && at < expanded->size(); ++at) {
      if ((*expanded)[at - 2] == "_Pragma") read_pragma((*expanded)[at].spelling, found);
    }
  }
  return found;
}

}  // namespace surefoot
