#include "source/paste_expander.hpp"

#include <algorithm>
#include <utility>

#include "source/macro_expansion.hpp"
#include "source/macro_names.hpp"

namespace surefoot {
namespace {

/// Of one invocation or condition.
constexpr std::size_t most_expansions = 256;

std::ptrdiff_t count_of(Tokens tokens, std::string_view spelling) {
  return std::ranges::count(tokens, spelling, &Token::spelling);
}

}  // namespace

PasteExpander::PasteExpander(Reader reader) : reader_(std::move(reader)), allowance_(free_tokens) {}

void PasteExpander::read(const Line& line) {
  ++lines_;
  allowance_ += tokens_for_each * line.tokens.size();
  if (!line.is_directive()) {
    if (!has_pastes_) return;
    for (const Token& token : line.tokens) read_code(token);
    return;
  }
  if (invocation_.open_brackets == 0) end_invocation();
  const bool ends_branch = line.continues_conditional() || line.closes_conditional();
  const bool starts_branch = line.continues_conditional() || line.opens_conditional();
  if (ends_branch && !branch_starts_.empty()) branch_starts_.pop_back();
  if (starts_branch) branch_starts_.push_back(lines_);
  if (invocation_.open_brackets != 0 && (starts_branch || ends_branch))
    invocation_.has_conditional = true;
  const std::string_view directive = line.directive();
  if (directive == "if" || directive == "elif") follow(line.operands(), Place::condition);
  if (directive == "pragma") read_pragma(line.operands());
  if (directive == "define" || directive == "undef") read_definition(line);
}

std::optional<std::string> PasteExpander::finish() {
  end_invocation();
  return unexpanded_;
}

PasteExpander::Name& PasteExpander::entry(const std::string& name) {
  const auto [found, is_new] = names_.try_emplace(name);
  if (is_new && may_begin_predefined(name)) found->second.reach = first_piece;
  return found->second;
}

void PasteExpander::spread(Name& name, Reach reach) {
  for (std::vector<Name*> waiting{&name}; !waiting.empty();) {
    Name& next = *waiting.back();
    waiting.pop_back();
    if ((next.reach & reach) == reach) continue;
    next.reach |= reach;
    waiting.insert(waiting.end(), next.users.begin(), next.users.end());
  }
}

PasteExpander::Reach PasteExpander::reach_of(Tokens tokens) const {
  Reach reach = 0;
  for (const Token& token : tokens) {
    if (token.kind != Token::identifier) continue;
    const auto name = names_.find(token.spelling);
    if (name != names_.end()) {
      reach |= name->second.reach;
    } else if (may_begin_predefined(token.spelling)) {
      reach |= first_piece;
    }
  }
  return reach;
}

void PasteExpander::read_definition(const Line& line) {
  if (line.operands().empty()) return;
  Name& name = entry(line.operands()[0].spelling);
  auto macro = MacroDefinition::of(line);
  if (macro) {
    const bool is_unclosed = count_of(macro->body, "(") > count_of(macro->body, ")");
    const bool pastes = count_of(macro->body, "##") != 0;
    has_pastes_ = has_pastes_ || pastes;
    spread(name, (pastes ? paste : 0) | (is_unclosed ? unclosed | first_piece : 0) |
                     (macro->is_function_like ? call : 0));
    for (const std::string& used : macro->free_names()) {
      entry(used).users.push_back(&name);
      spread(name, entry(used).reach);
    }
  }
  // If this line is skipped, the bare name may be pasted.
  if (name.definitions.empty() && macro && !macro->is_function_like)
    name.definitions.emplace_back();
  const std::size_t branch_start = branch_starts_.empty() ? 0 : branch_starts_.back();
  while (!name.is_pushed && !name.definitions.empty() &&
         name.definitions.back().line >= branch_start)
    name.definitions.pop_back();
  name.definitions.push_back({lines_, std::move(macro)});
}

void PasteExpander::read_code(const Token& token) {
  if (invocation_.open_brackets == 0 &&
      (invocation_.tokens.empty() || token != "(" || !takes_arguments(invocation_.tokens))) {
    end_invocation();
    if (token.kind != Token::identifier) return;
    const auto name = names_.find(token.spelling);
    if (name == names_.end() || name->second.definitions.empty()) return;
  }
  if (token == "(") ++invocation_.open_brackets;
  if (token == ")") --invocation_.open_brackets;
  invocation_.tokens.push_back(token);
}

void PasteExpander::read_pragma(Tokens operands) {
  if (operands.size() < 3 || operands[0] != "push_macro") return follow(operands, Place::code);
  const std::string& quoted = operands[2].spelling;
  entry(quoted.substr(1, quoted.size() - 2)).is_pushed = true;
}

/// Whether `start` may expand to the name of a macro that would take the next brackets.
bool PasteExpander::takes_arguments(Tokens start) {
  Reach met = reach_of(start);
  if ((met & (call | paste)) == 0) return false;
  bool takes = false;
  const auto read = [&](Tokens expansion) {
    takes = takes || (!expansion.empty() && (reach_of(expansion.last(1)) & call) != 0);
  };
  return !expand_each_way(start, read, met) || takes;
}

void PasteExpander::end_invocation() {
  const Invocation ended = std::exchange(invocation_, {});
  follow(ended.tokens, Place::code, ended.has_conditional);
}

void PasteExpander::follow(Tokens tokens, Place place, bool is_divided) {
  Reach met = reach_of(tokens);
  if ((met & paste) == 0) return;
  const bool is_whole =
      expand_each_way(tokens, [&](Tokens expansion) { reader_(expansion, place); }, met);
  if ((is_whole && !is_divided && (met & unclosed) == 0) || (met & first_piece) == 0 || unexpanded_)
    return;
  const auto pastes = [&](const Token& token) { return (reach_of({&token, 1}) & paste) != 0; };
  unexpanded_ = std::ranges::find_if(tokens, pastes)->spelling;
}

/// Walks the tree of choices depth first. A macro adds a level when an expansion first meets it.
/// One that leads to no other paste or call stays as it is, until it proves to be in an argument.
bool PasteExpander::expand_each_way(Tokens tokens, const std::function<void(Tokens)>& read,
                                    Reach& met) {
  std::vector<const Name*> levels;
  std::unordered_map<const Name*, std::size_t> chosen;
  const Name* left_open = nullptr;
  const auto choose = [&](const Name* name) {
    const auto [choice, is_new] = chosen.try_emplace(name, 0);
    if (is_new) levels.push_back(name);
    return choice->second;
  };
  const MacroLookup lookup =
      [&](const std::string& spelling) -> std::optional<const MacroDefinition*> {
    const auto found = names_.find(spelling);
    if (found == names_.end() || found->second.definitions.empty()) return nullptr;
    const Name& name = found->second;
    met |= name.reach;
    if (name.definitions.size() > 1 && (name.reach & (paste | call)) == 0 &&
        !chosen.contains(&name)) {
      left_open = &name;
      return std::nullopt;
    }
    const auto& macro = name.definitions[choose(&name)].macro;
    return macro ? &*macro : nullptr;
  };
  for (std::size_t tries = 0; tries < most_expansions && allowance_ > tokens.size(); ++tries) {
    left_open = nullptr;
    const auto expansion = expand_macros(tokens, lookup, allowance_);
    if (expansion) {
      read(*expansion);
    } else if (allowance_ == 0) {
      return false;
    } else if (left_open != nullptr) {
      choose(left_open);
      continue;
    }  // Otherwise the call is malformed, so no program that builds has these definitions.
    for (; !levels.empty() && ++chosen[levels.back()] == levels.back()->definitions.size();
         levels.pop_back())
      chosen.erase(levels.back());
    if (levels.empty()) return true;
  }
  return false;
}

}  // namespace surefoot
