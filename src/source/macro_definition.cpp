#include "source/macro_definition.hpp"

#include <algorithm>

namespace surefoot {

std::optional<MacroDefinition> MacroDefinition::of(const Line& line) {
  const Tokens tokens = line.operands();
  if (line.directive() != "define" || tokens.empty() || tokens[0].kind != Token::identifier) {
    return std::nullopt;
  }
  MacroDefinition macro{tokens[0].spelling};
  auto next = tokens.begin() + 1;
  macro.is_function_like = next != tokens.end() && *next == "(" && !next->follows_space;
  for (bool in_list = macro.is_function_like; in_list && next != tokens.end(); ++next) {
    if (next->kind == Token::identifier) macro.parameters.push_back(next->spelling);
    if (*next == "...") {
      macro.is_variadic = true;
      if ((next - 1)->kind != Token::identifier) macro.parameters.emplace_back("__VA_ARGS__");
    }
    in_list = *next != ")";
  }
  macro.body.assign(next, tokens.end());
  return macro;
}

std::optional<std::size_t> MacroDefinition::parameter_index(const Token& token) const {
  const auto found = std::ranges::find(parameters, token.spelling);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

std::optional<std::size_t> MacroDefinition::end_of_optional(std::size_t at) const {
  if (!is_variadic || at + 1 >= body.size() || body[at] != "__VA_OPT__" || body[at + 1] != "(")
    return std::nullopt;
  for (std::size_t depth = 0; ++at < body.size() && body[at] != "__VA_OPT__";) {
    if (body[at] == "(") ++depth;
    if (body[at] == ")" && --depth == 0) return at;
  }
  return std::nullopt;
}

std::vector<std::string> MacroDefinition::free_names() const {
  std::vector<std::string> names;
  for (const Token& token : body) {
    if (token.kind == Token::identifier && !parameter_index(token) && token != "__VA_OPT__")
      names.push_back(token.spelling);
  }
  return names;
}

}  // namespace surefoot
