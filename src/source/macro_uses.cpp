#include "source/macro_uses.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "source/build_options.hpp"
#include "source/headers.hpp"
#include "source/macro_names.hpp"
#include "source/paste_expander.hpp"

namespace surefoot {
namespace {

bool asks_the_compiler(std::string_view name) {
  return name.starts_with("__has_") && !name.starts_with("__has_include");
}

class MacroUseScan {
 public:
  void read(std::string_view text) {
    for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) read(*line);
  }

  ExternalMacros result() {
    std::optional<std::string> unanswerable = pastes_.finish();
    follow_definitions();
    for (const auto& [name, seen] : names_) {
      if (asks_the_compiler(name) && (seen.evaluated || seen.in_code)) unanswerable = name;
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
    return {std::move(uses_), std::move(unanswerable)};
  }

 private:
  struct Seen {
    bool is_own = false;  ///< The source settles its meaning before anything can depend on it.
    bool tested = false;
    bool evaluated = false;
    bool in_code = false;
    std::vector<std::string> expands_to;  ///< The names in any of its definitions.
  };

  void read(const Line& line) {
    const std::string_view directive = line.directive();
    const Tokens operands = line.operands();
    pastes_.read(line);
    if (line.opens_conditional()) ++depth_;
    if (line.closes_conditional() && depth_ > 0) --depth_;
    if (directive == "if" || directive == "elif") {
      read_condition(operands);
    } else if (line.opens_conditional() || line.continues_conditional()) {
      if (directive != "else" && !operands.empty()) note(operands[0], &Seen::tested);
    } else if (directive == "define" || directive == "undef") {
      read_definition(line);
    } else if (!line.is_directive()) {
      for (const Token& token : line.tokens) note(token, &Seen::in_code);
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

  void read_expansion(Tokens tokens, PasteExpander::Place place) {
    if (place == PasteExpander::Place::condition) return read_condition(tokens, true);
    for (const Token& token : tokens) note(token, &Seen::in_code);
  }

  void read_definition(const Line& line) {
    if (line.operands().empty()) return;
    const auto [entry, is_new] = names_.try_emplace(line.operands()[0].spelling);
    Seen& seen = entry->second;
    if (is_new && depth_ == 0) seen.is_own = true;
    const auto macro = MacroDefinition::of(line);
    if (!macro) return;
    for (std::string& name : macro->free_names()) {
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
  PasteExpander pastes_{std::bind_front(&MacroUseScan::read_expansion, this)};
};

}  // namespace

ExternalMacros external_macros(const SourceUnit& unit) {
  if (unit.is_spirv()) return {};
  const ParsedOptions options(unit.options);
  MacroUseScan scan;
  scan.read(options.macro_directives());
  scan.read(unit.text);
  ExternalMacros found = scan.result();
  for (const auto& macro : options.macros) found.uses.erase(macro.name);
  if (unit.text.ends_with(unpasted_mark)) found.unanswerable = "#include";
  return found;
}

std::optional<std::string> compiler_query(Tokens tokens) {
  if (tokens.size() < compiler_query_tokens || !asks_the_compiler(tokens[0].spelling) ||
      tokens[1] != "(" || tokens[2].kind != Token::identifier || tokens[3] != ")") {
    return std::nullopt;
  }
  return tokens[0].spelling + "(" + tokens[2].spelling + ")";
}

}  // namespace surefoot
