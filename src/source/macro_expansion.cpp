#include "source/macro_expansion.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace surefoot {
namespace {

constexpr std::size_t most_expanded_tokens = 100'000;
constexpr std::size_t deepest_arguments = 100;

class MacroExpander {
 public:
  struct Item {
    Token token;
    bool is_final = false;  ///< It was met inside its own expansion, and so is never replaced.
    const MacroDefinition* ends = nullptr;  ///< If set, this is no token, but where a body ends.
  };
  using Items = std::vector<Item>;

  MacroExpander(const MacroLookup& lookup, std::size_t& allowance)
      : lookup_(lookup), allowance_(allowance) {}

  std::optional<Items> expand(const Items& input, std::size_t depth) {
    if (depth > deepest_arguments) allowance_ = 0;
    if (!may_spend(1 + weight_of(input))) return std::nullopt;
    Items pending(input.rbegin(), input.rend());
    Items output;
    while (has_next(pending)) {
      Item item = take(pending);
      if (item.token.kind != Token::identifier || item.is_final || follows_defined(output)) {
        output.push_back(std::move(item));
        continue;
      }
      const auto found = lookup_(item.token.spelling);
      if (!found && depth != 0) return std::nullopt;
      const MacroDefinition* macro = found.value_or(nullptr);
      item.is_final = active_.contains(macro);
      if (macro == nullptr || item.is_final ||
          (macro->is_function_like && !(has_next(pending) && pending.back().token == "("))) {
        output.push_back(std::move(item));
      } else if (!replace(*macro, item.token, pending, depth)) {
        return std::nullopt;
      }
    }
    return output;
  }

 private:
  static bool follows_defined(const Items& output) {
    const std::size_t back = !output.empty() && output.back().token == "(" ? 2 : 1;
    return output.size() >= back && output[output.size() - back].token == "defined";
  }

  /// A long token counts as several.
  static std::size_t weight_of(const Items& items) {
    std::size_t weight = items.size();
    for (const Item& item : items) weight += item.token.spelling.size() / 32;
    return weight;
  }

  bool may_spend(std::size_t count) {
    const bool fits = count <= allowance_;
    allowance_ -= std::min(count, allowance_);
    return fits;
  }

  bool has_next(Items& pending) {
    for (; !pending.empty() && pending.back().ends != nullptr; pending.pop_back()) {
      active_.erase(pending.back().ends);
    }
    return !pending.empty();
  }

  static Item take(Items& pending) {
    Item item = std::move(pending.back());
    pending.pop_back();
    return item;
  }

  std::optional<std::vector<Items>> take_arguments(const MacroDefinition& macro, Items& pending) {
    const std::size_t count = macro.parameters.size();
    std::vector<Items> arguments(1);
    take(pending);
    for (std::size_t depth = 0; has_next(pending);) {
      Item item = take(pending);
      if (item.token == ")" && depth == 0) {
        if (macro.is_variadic && arguments.size() + 1 == count) arguments.emplace_back();
        if (arguments.size() != std::max<std::size_t>(count, 1)) break;
        return arguments;
      }
      if (item.token == "(") ++depth;
      if (item.token == ")") --depth;
      if (item.token == "," && depth == 0 && !(macro.is_variadic && arguments.size() == count)) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(std::move(item));
      }
    }
    return std::nullopt;
  }

  /// Its callers read header names, which have no escapes.
  static Item stringified(const Items& argument) {
    std::vector<Token> tokens;
    for (const Item& item : argument) tokens.push_back(item.token);
    return {{Token::literal, '"' + spelled(tokens) + '"'}};
  }

  /// A use of a macro.
  struct Call {
    const MacroDefinition& macro;
    std::vector<Items> arguments;
    std::size_t depth;
    std::vector<std::optional<Items>> expansions =
        decltype(expansions)(arguments.size());  ///< Those made so far.
  };

  /// A body so far.
  struct Replacement {
    Items items;
    bool has_left_operand = false;  ///< The last operand was not empty, or was pasted to one.
    bool follows_paste = false;
    bool follows_space = false;  ///< One came before an operand that made no token.
  };

  bool append(Items operand, bool follows_space, Replacement& to) {
    to.follows_space |= follows_space && !to.follows_paste;
    const bool pastes = std::exchange(to.follows_paste, false) && to.has_left_operand;
    to.has_left_operand = pastes || !operand.empty();
    if (!may_spend(1 + weight_of(operand))) return false;
    if (operand.empty()) return true;
    Token& first = operand.front().token;
    first.follows_space =
        pastes ? to.items.back().token.follows_space : std::exchange(to.follows_space, false);
    if (pastes) {
      const auto joined = tokenize(take(to.items).token.spelling + first.spelling);
      if (joined.size() != 1 || !may_spend(joined[0].end)) return false;
      operand.front() = {{joined[0].kind, joined[0].spelling, first.follows_space}};
    }
    to.items.insert(to.items.end(), operand.begin(), operand.end());
    return true;
  }

  const std::optional<Items>& expanded_argument(Call& call, std::size_t index) {
    std::optional<Items>& expansion = call.expansions[index];
    if (!expansion) expansion = expand(call.arguments[index], call.depth + 1);
    return expansion;
  }

  /// What the body's token at `at` stands for. Moves `at` on to the end of the operand of a #.
  std::optional<Items> operand(Call& call, std::size_t& at) {
    const std::vector<Token>& body = call.macro.body;
    const bool has_next = at + 1 < body.size();
    if (body[at] == "#" && has_next) {
      if (const auto index = call.macro.parameter_index(body[at + 1])) {
        ++at;
        return Items{stringified(call.arguments[*index])};
      }
      if (const auto end = call.macro.end_of_optional(at + 1)) {
        Replacement optional;
        if (!substitute_optional(call, std::exchange(at, *end) + 1, *end, optional))
          return std::nullopt;
        return Items{stringified(optional.items)};
      }
    }
    const auto index = call.macro.parameter_index(body[at]);
    if (!index) return Items{{body[at]}};
    const bool is_pasted = (at > 0 && body[at - 1] == "##") || (has_next && body[at + 1] == "##");
    return is_pasted ? call.arguments[*index] : expanded_argument(call, *index);
  }

  /// The `__VA_OPT__` at `at`, whose closing bracket is at `end`.
  bool substitute_optional(Call& call, std::size_t at, std::size_t end, Replacement& to) {
    const auto& variable_arguments = expanded_argument(call, call.arguments.size() - 1);
    if (!variable_arguments) return false;
    if (variable_arguments->empty() || end == at + 2) return append({}, false, to);
    return substitute(call, at + 2, end, to);
  }

  /// The body's tokens from `first`, without its space, to just before `end`.
  bool substitute(Call& call, std::size_t first, std::size_t end, Replacement& to) {
    const MacroDefinition& macro = call.macro;
    for (std::size_t at = first; at < end; ++at) {
      const Token& token = macro.body[at];
      if (token == "##") {
        to.follows_paste = true;
        continue;
      }
      const bool follows_space = at != first && token.follows_space;
      if (const auto closer = macro.end_of_optional(at)) {
        to.follows_space |= follows_space && !to.follows_paste;
        if (!substitute_optional(call, std::exchange(at, *closer), *closer, to)) return false;
        continue;
      }
      if (to.follows_paste && to.has_left_operand && macro.is_variadic &&
          macro.body[at - 2] == "," && token == macro.parameters.back()) {
        // GNU's `, ## __VA_ARGS__` joins nothing, and drops the comma if nothing follows.
        if (call.arguments.back().empty()) to.items.pop_back();
        to.follows_paste = false;
      }
      auto items = operand(call, at);
      if (!items || !append(*std::move(items), follows_space, to)) return false;
    }
    return true;
  }

  /// Puts the macro's body in place of the call, to be read again.
  bool replace(const MacroDefinition& macro, const Token& name, Items& pending, std::size_t depth) {
    auto arguments = macro.is_function_like ? take_arguments(macro, pending) : std::vector<Items>();
    if (!arguments) return false;
    Call call{macro, *std::move(arguments), depth};
    Replacement replacement{.follows_space = name.follows_space};
    if (!substitute(call, 0, macro.body.size(), replacement)) return false;
    // What is empty leaves its space to the next token.
    if (replacement.follows_space) {
      const auto next = std::ranges::find(pending.rbegin(), pending.rend(), nullptr, &Item::ends);
      if (next != pending.rend()) next->token.follows_space = true;
    }
    active_.insert(&macro);
    pending.push_back({.ends = &macro});
    pending.insert(pending.end(), replacement.items.rbegin(), replacement.items.rend());
    return true;
  }

  const MacroLookup& lookup_;
  std::unordered_set<const MacroDefinition*> active_;
  std::size_t& allowance_;
};

}  // namespace

std::optional<std::vector<Token>> expand_macros(Tokens tokens, const MacroLookup& lookup) {
  std::size_t allowance = most_expanded_tokens;
  return expand_macros(tokens, lookup, allowance);
}

std::optional<std::vector<Token>> expand_macros(Tokens tokens, const MacroLookup& lookup,
                                                std::size_t& allowance) {
  MacroExpander::Items input;
  for (const Token& token : tokens) input.push_back({token});
  auto items = MacroExpander(lookup, allowance).expand(input, 0);
  if (!items) return std::nullopt;
  std::vector<Token> output;
  for (auto& item : *items) output.push_back(std::move(item.token));
  return output;
}

}  // namespace surefoot
