#include "source/printing.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "source/build_options.hpp"
#include "source/macro_definition.hpp"
#include "source/spirv.hpp"

namespace surefoot {
namespace {

constexpr std::string_view printf_word = "printf";

using NameSet = std::unordered_set<std::string>;

/// Whether some of `pieces`, put end to end, give the word.
bool can_spell_printf(const NameSet& pieces) {
  std::array<bool, printf_word.size() + 1> reached{true};
  for (std::size_t begin = 0; begin < printf_word.size(); ++begin) {
    for (std::size_t end = begin + 1; reached[begin] && end <= printf_word.size(); ++end) {
      if (pieces.contains(std::string(printf_word.substr(begin, end - begin)))) reached[end] = true;
    }
  }
  return reached.back();
}

/// Finds the names that can become operands of ##. Most programs have variables called p, r, i, n,
/// t and f, but few hand them all to macros that paste.
class PastedNames {
 public:
  explicit PastedNames(std::string_view text) {
    for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
      if (const auto macro = MacroDefinition::of(*line)) macros_.emplace(macro->name, *macro);
      if (!line->is_directive())
        code_.insert(code_.end(), line->tokens.begin(), line->tokens.end());
    }
    find_pasting_macros();
    read_calls(code_, MacroDefinition());
    for (const auto& [name, macro] : macros_) {
      read_calls(macro.body, macro);
      for (std::size_t at = 1; at + 1 < macro.body.size(); ++at) {
        if (macro.body[at] != "##") continue;
        add(macro.body[at - 1], macro);
        add(macro.body[at + 1], macro);
      }
    }
    add_expansions();
  }

  [[nodiscard]] bool may_spell_printf() const { return is_obscure_ || can_spell_printf(names_); }

 private:
  /// Those that use ##, directly or through others.
  void find_pasting_macros() {
    std::unordered_multimap<std::string, std::string> users;
    std::vector<std::string> waiting;
    for (const auto& [name, macro] : macros_) {
      for (std::string& used : macro.free_names()) users.emplace(std::move(used), name);
      if (std::ranges::count(macro.body, "##", &Token::spelling) != 0) waiting.push_back(name);
      if (macro.is_function_like) function_like_.insert(name);
    }
    while (!waiting.empty()) {
      const std::string name = std::move(waiting.back());
      waiting.pop_back();
      if (!pasting_.insert(name).second) continue;
      for (auto [user, end] = users.equal_range(name); user != end; ++user) {
        waiting.push_back(user->second);
      }
    }
  }

  void add(const Token& token, const MacroDefinition& within) {
    if (token.kind == Token::identifier && !within.parameter_index(token)) {
      names_.insert(token.spelling);
    }
  }

  /// Adds all that stands in the parentheses after a pasting macro.
  void read_calls(Tokens tokens, const MacroDefinition& within) {
    std::size_t depth = 0;
    bool may_open = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      const bool pastes = pasting_.contains(token.spelling);
      // Passed on by its name, it could be given any arguments.
      const bool is_called = at + 1 < tokens.size() && tokens[at + 1] == "(";
      if (pastes && !is_called && function_like_.contains(token.spelling)) is_obscure_ = true;
      if (depth != 0) add(token, within);
      const bool closes = token == ")" && depth != 0;
      if (token == "(" && (depth != 0 || may_open)) ++depth;
      if (closes) --depth;
      may_open = pastes || closes;
    }
    if (depth != 0 && !within.name.empty()) is_obscure_ = true;
  }

  void add_expansions() {
    std::vector<std::string> waiting(names_.begin(), names_.end());
    while (!waiting.empty()) {
      auto [entry, end] = macros_.equal_range(waiting.back());
      for (waiting.pop_back(); entry != end; ++entry) {
        for (const std::string& name : entry->second.free_names()) {
          if (names_.insert(name).second) waiting.push_back(name);
        }
      }
    }
  }

  std::unordered_multimap<std::string, MacroDefinition> macros_;
  std::vector<Token> code_;
  NameSet pasting_;
  NameSet function_like_;
  NameSet names_;
  bool is_obscure_ = false;
};

bool unit_may_print(const SourceUnit& unit) {
  if (unit.is_spirv()) return spirv::may_print(unit.spirv);
  const std::string text = ParsedOptions(unit.options).macro_directives() +
                           std::string(without_byte_order_mark(unit.text));
  NameSet pieces;
  bool pastes = false;
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    if (line->includes()) return true;
    for (const Token& token : line->tokens) {
      pastes = pastes || token == "##";
      if (token == printf_word || token == "__builtin_printf") return true;
      if (printf_word.find(token.spelling) != std::string_view::npos) pieces.insert(token.spelling);
    }
  }
  return pastes && can_spell_printf(pieces) && PastedNames(text).may_spell_printf();
}

}  // namespace

bool may_print(const ProgramSource& source) {
  return std::ranges::any_of(source.units, unit_may_print);
}

}  // namespace surefoot
