#include "source/macro_uses.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "source/build_options.hpp"
#include "source/macro_expansion.hpp"
#include "source/macro_names.hpp"

namespace surefoot {
namespace {

/// Each may have run to the limit of `expand_macros`.
constexpr unsigned most_failed_expansions = 20;

bool asks_the_compiler(std::string_view name) {
  return name.starts_with("__has_") && !name.starts_with("__has_include");
}

class MacroUseScan {
 public:
  void read(std::string_view text) {
    for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) read(*line);
  }

  std::map<std::string, MacroUse> result() {
    follow_definitions();
    for (const auto& [name, seen] : names_) {
      const bool is_tested = seen.tested || seen.evaluated;
      if (seen.is_own || !(is_tested || (seen.in_code && looks_predefined(name))) ||
          is_preprocessor_builtin(name)) {
        continue;
      }
      uses_[name] = is_standard_constant(name) ? MacroUse::presence
                    : seen.evaluated           ? MacroUse::value_in_tests
                    : seen.in_code             ? MacroUse::value_in_code
                                               : MacroUse::presence;
    }
    return std::move(uses_);
  }

  [[nodiscard]] std::optional<std::string> unseen_query() const {
    for (const auto& [name, seen] : names_) {
      if (asks_the_compiler(name) && (seen.evaluated || seen.in_code)) return name;
    }
    return std::nullopt;
  }

 private:
  struct Seen {
    bool is_own = false;  ///< The source settles its meaning before anything can depend on it.
    bool tested = false;
    bool evaluated = false;
    bool in_code = false;
    std::vector<std::string> expands_to;  ///< The names in any of its definitions.
    std::optional<MacroDefinition> latest;
  };

  void read(const Line& line) {
    const std::string_view directive = line.directive();
    const Tokens operands = line.operands();
    if (line.opens_conditional()) ++depth_;
    if (line.closes_conditional() && depth_ > 0) --depth_;
    if (directive == "if" || directive == "elif") {
      read_condition(operands);
      if (pastes_) read_pasted_names(operands);
    } else if (line.opens_conditional() || line.continues_conditional()) {
      if (directive != "else" && !operands.empty()) note(operands[0], &Seen::tested);
    } else if (directive == "define" || directive == "undef") {
      read_definition(line);
    } else if (!line.is_directive()) {
      for (const Token& token : line.tokens) note(token, &Seen::in_code);
      if (pastes_ && failed_expansions_ < most_failed_expansions) read_pasted_code(line.tokens);
    } else if (directive == "include" ||
               (directive == "pragma" && !operands.empty() && operands[0] != "OPENCL")) {
      for (const Token& token : operands) note(token, &Seen::in_code);
    }
  }

  void note(const Token& token, bool Seen::* how) {
    if (token.kind == Token::identifier) names_[token.spelling].*how = true;
  }

  /// A query that a macro makes is left to each compiler, since no answer could be put in its
  /// place.
  void read_condition(Tokens tokens, bool is_expanded = false) {
    bool follows_defined = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (const auto query = compiler_query(tokens.subspan(at))) {
        if (!is_expanded) uses_[*query] = MacroUse::presence;
        at += compiler_query_tokens - 1;
        continue;
      }
      note(tokens[at], follows_defined ? &Seen::tested : &Seen::evaluated);
      follows_defined = tokens[at] == "defined" || (follows_defined && tokens[at] == "(");
    }
  }

  [[nodiscard]] std::optional<std::vector<Token>> expanded(Tokens tokens) const {
    return expand_macros(tokens, [&](const std::string& name) {
      const auto seen = names_.find(name);
      return seen != names_.end() && seen->second.latest ? &*seen->second.latest : nullptr;
    });
  }

  /// Finds names that exist only once ## has made them, as in `defined(cl_khr_##name)`.
  void read_pasted_names(Tokens condition) {
    if (const auto tokens = expanded(condition)) read_condition(*tokens, true);
  }

  /// A macro's arguments may go on over several lines.
  void read_pasted_code(Tokens line) {
    statement_.insert(statement_.end(), line.begin(), line.end());
    open_brackets_ += std::ranges::count(line, "(", &Token::spelling) -
                      std::ranges::count(line, ")", &Token::spelling);
    if (open_brackets_ > 0) return;
    if (const auto tokens = expanded(statement_)) {
      for (const Token& token : *tokens) note(token, &Seen::in_code);
    } else {
      ++failed_expansions_;
    }
    statement_.clear();
    open_brackets_ = 0;
  }

  void read_definition(const Line& line) {
    if (line.operands().empty()) return;
    const auto [entry, is_new] = names_.try_emplace(line.operands()[0].spelling);
    Seen& seen = entry->second;
    if (is_new && depth_ == 0) seen.is_own = true;
    seen.latest = MacroDefinition::of(line);
    if (!seen.latest) return;
    pastes_ = pastes_ || std::ranges::count(seen.latest->body, "##", &Token::spelling) != 0;
    for (std::string& name : seen.latest->free_names()) {
      names_[name].in_code = true;
      seen.expands_to.push_back(std::move(name));
    }
  }

  /// What a macro in a condition expands to is in that condition too.
  void follow_definitions() {
    std::vector<const Seen*> waiting;
    for (const auto& [name, seen] : names_) {
      if (seen.evaluated) waiting.push_back(&seen);
    }
    while (!waiting.empty()) {
      const Seen& macro = *waiting.back();
      waiting.pop_back();
      for (const std::string& name : macro.expands_to) {
        Seen& inner = names_.at(name);
        if (!std::exchange(inner.evaluated, true)) waiting.push_back(&inner);
      }
    }
  }

  std::unordered_map<std::string, Seen> names_;
  std::map<std::string, MacroUse> uses_;
  std::size_t depth_ = 0;
  bool pastes_ = false;
  unsigned failed_expansions_ = 0;
  std::vector<Token> statement_;
  std::ptrdiff_t open_brackets_ = 0;
};

MacroUseScan scan_of(const SourceUnit& unit, const ParsedOptions& options) {
  MacroUseScan scan;
  scan.read(options.macro_directives());
  scan.read(unit.text);
  return scan;
}

}  // namespace

std::map<std::string, MacroUse> external_macros(const SourceUnit& unit) {
  if (unit.is_spirv()) return {};
  const ParsedOptions options(unit.options);
  auto uses = scan_of(unit, options).result();
  for (const auto& macro : options.macros) uses.erase(macro.name);
  return uses;
}

std::optional<std::string> unanswerable_query(const SourceUnit& unit) {
  if (unit.text.find("__has_") == std::string::npos &&
      unit.options.find("__has_") == std::string::npos)
    return std::nullopt;
  return scan_of(unit, ParsedOptions(unit.options)).unseen_query();
}

std::optional<std::string> compiler_query(Tokens tokens) {
  if (tokens.size() < compiler_query_tokens || !asks_the_compiler(tokens[0].spelling) ||
      tokens[1] != "(" || tokens[2].kind != Token::identifier || tokens[3] != ")") {
    return std::nullopt;
  }
  return tokens[0].spelling + "(" + tokens[2].spelling + ")";
}

}  // namespace surefoot
