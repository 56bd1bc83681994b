#include "source/header_paster.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "source/macro_expansion.hpp"
#include "source/macro_names.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

constexpr std::size_t deepest_includes = 200;
constexpr std::size_t deepest_conditionals = 1000;
constexpr std::size_t most_repeated_bytes = std::size_t{4} << 20;

constexpr std::string_view left_out = "#error Surefoot pasted the headers without this branch\n";

std::string escaped_for_line_directive(const std::string& name) {
  std::string escaped;
  for (const char letter : printable(name)) {
    if (letter == '"' || letter == '\\' || letter == '?') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string line_directive(const SourceFile& file, LineMap::Place place) {
  if (place.file.empty()) place.file = escaped_for_line_directive(file.name);
  return fmt::format("#line {} \"{}\"\n", place.line, place.file);
}

/// The macro that holds the number of the definition of `name` that is in force.
std::string tracker_of(const std::string& name) {
  return "SUREFOOT_DEFINITION_OF_" + name;
}

/// An #include's operands with their macros replaced.
struct IncludeOperand {
  IncludeOperand(Tokens tokens, const MacroTable& macros) {
    const auto expanded = expand_macros(tokens, [&](const std::string& word) {
      const MacroState& state = macros[word];
      is_opaque = is_opaque || state.may_be_opaque;
      if (ambiguous.empty() && !state.definitions.empty() && state.sure_definition() == nullptr) {
        ambiguous = word;
      }
      return state.sure_definition();
    });
    if (expanded && !is_opaque && ambiguous.empty()) name = header_name(*expanded);
  }

  std::optional<std::string> name;
  std::string ambiguous;  ///< The first macro on the way that may be one thing or another.
  bool is_opaque = false;
};

}  // namespace

HeaderPaster::HeaderPaster(HeaderSearch& search, const SourceFile& options, TrackedMacros& tracked,
                           Policy policy)
    : search_(search), tracked_(tracked), policy_(policy) {
  pragmas_.note(options);
  for (const Directive& option : options.directives) {
    if (option.line.operands().empty()) continue;
    macros_.assign(
        option.line.operands()[0].spelling,
        option.definition ? MacroState::defined_as(*option.definition) : MacroState::undefined());
  }
}

Result<std::optional<std::string>> HeaderPaster::paste(std::span<const SourceFile> files) {
  set_include_level(0);
  for (const SourceFile& file : files) {
    if (!text_.empty()) insert(line_directive(file, {"", 1}));
    paste_file(file);
  }
  if (may_go_on()) return std::optional(std::move(text_));
  if (has_given_up_) return std::optional<std::string>();
  return *error_;
}

void HeaderPaster::leave_to_compiler(const SourceFile& header) {
  if (policy_.may_give_up) {
    has_given_up_ = true;
    return;
  }
  error_ = make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE,
                      "{} is included again, and needs a guard or a plain #pragma once in place "
                      "of #import or _Pragma",
                      header.name);
}

bool HeaderPaster::may_go_on() {
  if (has_given_up_ || error_) return false;
  if (policy_.may_give_up && has_undecided_repeat_ &&
      (text_.size() > most_repeated_bytes + search_.bytes_read() ||
       open_files_ > deepest_includes)) {
    has_given_up_ = true;
  } else if (text_.size() > policy_.most_bytes) {
    error_ = make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE,
                        "the source with its headers is larger than {} MiB", largest_unit >> 20);
  } else if (open_conditionals_ > deepest_conditionals) {
    error_ = make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE, "#if is nested more than {} deep",
                        deepest_conditionals);
  }
  return !has_given_up_ && !error_;
}

void HeaderPaster::copy_up_to(Visit& visit, std::size_t offset) {
  if (offset <= visit.copied) return;
  text_.append(visit.file.text, visit.copied, offset - visit.copied);
  visit.copied = offset;
}

void HeaderPaster::copy(Visit& visit, const Directive& directive) {
  const bool omits_comments =
      visit.is_repeat && !directive.follows_code && visit.copied < directive.line.begin();
  if (omits_comments) visit.copied = directive.line.begin();
  copy_up_to(visit, directive.line.end);
  visit.lines.follow(directive.line);
  if (omits_comments) resume_after(visit, directive);
}

void HeaderPaster::drop(Visit& visit, const Directive& directive) {
  if (!visit.is_repeat || directive.follows_code) copy_up_to(visit, directive.line.begin());
  visit.copied = directive.line.end;
}

void HeaderPaster::insert(std::string_view text) {
  text_ += text;
  ++edits_;
}

void HeaderPaster::resume_after(const Visit& visit, const Directive& directive) {
  const std::size_t line = directive.line.next_number;
  insert(line_directive(visit.file, visit.lines.place_of(line).value_or(LineMap::Place{"", line})));
}

/// Call it before a #line.
void HeaderPaster::set_include_level(std::size_t level) {
  MacroDefinition& definition = include_levels_[level];
  if (definition.body.empty())
    definition = {.name = include_level_macro, .body = tokenize(std::to_string(level))};
  macros_.assign(include_level_macro, MacroState::defined_as(definition));
  if (tracked_.contains(include_level_macro))
    insert(fmt::format("#undef {0}\n#define {0} {1}\n", include_level_macro, level));
}

void HeaderPaster::paste_file(const SourceFile& file) {
  pragmas_.note(file);
  if (file.uses_include_level) tracked_.insert(include_level_macro);
  Visit visit{file, !visited_.insert(&file).second};
  has_undecided_repeat_ |= visit.is_repeat && open_undecided_ != 0;
  if (!file.once_guard.empty()) macros_.reserve(file.once_guard);
  ++open_files_;
  walk(visit, 0, file.directives.size());
  --open_files_;
  if (file.ends_with_code) pass_code_before(file, file.directives.size());
  if (file.ends_with_code || !visit.is_repeat) copy_up_to(visit, file.text.size());
}

void HeaderPaster::walk(Visit& visit, std::size_t first, std::size_t last) {
  for (std::size_t at = first; at < last && may_go_on(); ++at) {
    const Directive& directive = visit.file.directives[at];
    if (directive.follows_code) pass_code_before(visit.file, at);
    if (directive.branch_end == 0) ++effects_;
    if (directive.branch_end != 0) {
      at = walk_conditional(visit, at);
    } else if (directive.line.includes()) {
      paste_include(visit, directive);
    } else {
      copy(visit, directive);
      track_macros(visit, directive);
    }
  }
}

/// The code between the directive at `index`, or the file's end, and the directive before.
void HeaderPaster::pass_code_before(const SourceFile& file, std::size_t index) {
  ++effects_;
  const std::size_t begin = index == 0 ? 0 : file.directives[index - 1].line.end;
  const std::size_t end =
      index == file.directives.size() ? file.text.size() : file.directives[index].line.begin();
  const auto found =
      pragmas_.find_in(std::string_view(file.text).substr(begin, end - begin), macros_);
  if (found.once) made_once_.insert(file.identity);
  for (const std::string& name : found.popped) macros_.assign(name, {.may_be_opaque = true});
}

void HeaderPaster::track_macros(Visit& visit, const Directive& directive) {
  const Tokens operands = directive.line.operands();
  if (directive.line.directive() == "pragma" && operands.size() == 4 &&
      operands[0] == "pop_macro") {
    const std::string& quoted = operands[2].spelling;
    macros_.assign(quoted.substr(1, quoted.size() - 2), {.may_be_opaque = true});
  }
  const auto& definition = directive.definition;
  if (!definition && (directive.line.directive() != "undef" || operands.empty())) return;
  const std::string& name = operands[0].spelling;
  macros_.assign(name, definition ? MacroState::defined_as(*definition) : MacroState::undefined());
  if (!tracked_.contains(name)) return;
  // An option's definition has the number 0, as has a tracker that is not defined.
  const MacroDefinition* key = definition ? &*definition : nullptr;
  const auto number = definition_numbers_.try_emplace(key, definition_numbers_.size() + 1).first;
  insert(fmt::format("#undef {0}\n#define {0} {1}\n", tracker_of(name), number->second));
  resume_after(visit, directive);
}

/// Gives the index of the #endif.
std::size_t HeaderPaster::walk_conditional(Visit& visit, std::size_t opening) {
  const std::vector<Directive>& directives = visit.file.directives;
  Chain chain{directives[opening], macros_.mark(), edits_};
  bool has_else = false;
  std::size_t at = opening;
  ++open_conditionals_;
  for (; directives[at].branch_end != 0; at = directives[at].branch_end) {
    has_else = directives[at].line.directive() == "else";
    walk_branch(visit, chain, at);
  }
  --open_conditionals_;
  if (chain.rests_on_assumption && chain.is_settled && !has_else) {
    copy_up_to(visit, directives[at].line.begin());
    insert("#else\n" + std::string(left_out));
  }
  copy(visit, directives[at]);
  // The branch that ends here may have been skipped, and our #line directives with it.
  if (edits_ != chain.edits_at_start) resume_after(visit, directives[at]);
  if (!chain.outcomes.empty()) {
    if (!chain.is_settled) chain.outcomes.push_back(macros_.changes_since(chain.start));
    macros_.undo(chain.start);
    macros_.merge(chain.outcomes);
  }
  return at;
}

void HeaderPaster::walk_branch(Visit& visit, Chain& chain, std::size_t index) {
  const Directive& directive = visit.file.directives[index];
  const Directive& next = visit.file.directives[directive.branch_end];
  const Condition condition = test(visit, chain, directive);
  if (edits_ != chain.edits_at_start) resume_after(visit, directive);
  if (condition.truth == false) {
    condition.suppose(false, macros_);
    if (visit.is_repeat || chain.rests_on_assumption || chain.opening.selects_headers) {
      insert(left_out);
      visit.copied = next.line.begin();
    }
    return;
  }
  const bool is_undecided = !condition.truth || !chain.outcomes.empty();
  const MacroTable::Mark before = macros_.mark();
  condition.suppose(true, macros_);
  has_undecided_repeat_ |= is_undecided && visit.is_repeat;
  open_undecided_ += is_undecided ? 1 : 0;
  walk(visit, index + 1, directive.branch_end);
  if (next.follows_code) pass_code_before(visit.file, directive.branch_end);
  chain.is_settled = condition.truth.has_value();
  if (!is_undecided) return;
  --open_undecided_;
  chain.outcomes.push_back(macros_.changes_since(chain.start));
  macros_.undo(before);
  condition.suppose(false, macros_);
}

/// Copies the directive too.
Condition HeaderPaster::test(Visit& visit, Chain& chain, const Directive& directive) {
  const std::string_view kind = directive.line.directive();
  const std::vector<Token> operands = with_headers_found(directive.line.operands(), visit.file);
  if (operands.size() == directive.line.operands().size()) {
    copy(visit, directive);
  } else {
    drop(visit, directive);
    insert(fmt::format("#{} {}\n", kind, spelled(operands)));
  }
  if (chain.is_settled) return {false};
  Condition condition = Condition::of(kind, operands, macros_);
  if (!condition.truth && policy_.assumes &&
      (chain.opening.selects_headers || chain.opening.is_guard)) {
    const auto is_absent = [&](const std::string& name) { return is_assumed_absent(name); };
    condition.truth = Condition::of(kind, operands, macros_, is_absent).truth;
    if (condition.truth) {
      has_assumed_ = chain.rests_on_assumption = true;
      ++effects_;
    }
  }
  return condition;
}

bool HeaderPaster::is_assumed_absent(const std::string& name) const {
  if (is_standard_constant(name) || is_preprocessor_builtin(name)) return false;
  // Some drivers make macros of keywords and built-in functions.
  const bool is_plain_word = name == lower_case(name) && name.find('_') == std::string::npos;
  return !is_plain_word && (search_.is_guard(name) || !looks_predefined(name));
}

/// Replaces each __has_include of a header that is found by 1, since the compiler would seek it
/// from elsewhere.
std::vector<Token> HeaderPaster::with_headers_found(Tokens condition, const SourceFile& includer) {
  std::vector<Token> result;
  for (auto token = condition.begin(); token != condition.end(); ++token) {
    result.push_back(*token);
    const bool is_next = *token == "__has_include_next";
    if ((!is_next && *token != "__has_include") || token + 1 == condition.end() ||
        token[1] != "(") {
      continue;
    }
    std::size_t depth = 0;
    const auto close = std::find_if(token + 1, condition.end(), [&](const Token& inner) {
      if (inner == "(") ++depth;
      return inner == ")" && --depth == 0;
    });
    if (close == condition.end()) continue;
    const Tokens operand(token + 2, close);
    auto name = header_name(operand);
    if (!name) name = IncludeOperand(operand, macros_).name;
    has_given_up_ |= !name && policy_.may_give_up;
    if (!name || search_.find(*name, includer, is_next) == nullptr) continue;
    result.back() = {Token::number, "1", true};
    token = close;
  }
  return result;
}

void HeaderPaster::paste_include(Visit& visit, const Directive& directive, bool is_alternative) {
  const IncludeOperand operand(directive.line.operands(), macros_);
  const bool is_next = directive.line.directive() == "include_next";
  const SourceFile* header =
      operand.name ? search_.find(*operand.name, visit.file, is_next) : nullptr;
  const bool has_alternatives = !operand.is_opaque && !operand.ambiguous.empty();
  has_given_up_ |= operand.is_opaque && policy_.may_give_up;
  if (header == nullptr && !has_alternatives && !is_alternative) return copy(visit, directive);
  drop(visit, directive);
  if (header != nullptr) {
    if (directive.line.directive() == "import") made_once_.insert(header->identity);
    paste_header(*header, visit.file);
  } else if (has_alternatives) {
    paste_alternatives(visit, directive, operand.ambiguous);
  } else if (operand.name || operand.is_opaque) {
    insert(spelled(directive.line.tokens) + "\n");
  } else {
    insert(fmt::format("#error {} names no header\n", spelled(directive.line.operands())));
  }
  if (!is_alternative) resume_after(visit, directive);
}

/// Pastes the header that each definition of `macro` leads to, for the compiler to choose among.
void HeaderPaster::paste_alternatives(Visit& visit, const Directive& directive,
                                      const std::string& macro) {
  tracked_.insert(macro);
  const MacroState state = macros_[macro];
  std::vector<const MacroDefinition*> definitions = state.definitions;
  if (state.may_be_undefined || state.may_be_predefined) definitions.push_back(nullptr);
  const MacroTable::Mark start = macros_.mark();
  std::vector<MacroTable::Changes> outcomes;
  ++open_undecided_;
  for (const MacroDefinition* definition : definitions) {
    if (!may_go_on()) break;
    const auto number = definition_numbers_.find(definition);
    insert(definition == definitions.back()
               ? "#else\n"
               : fmt::format("#{} {} == {}\n", outcomes.empty() ? "if" : "elif", tracker_of(macro),
                             number == definition_numbers_.end() ? 0 : number->second));
    macros_.narrow(macro, definition != nullptr ? MacroState::defined_as(*definition)
                                                : MacroState::undefined());
    paste_include(visit, directive, true);
    outcomes.push_back(macros_.changes_since(start));
    macros_.undo(start);
  }
  --open_undecided_;
  insert("#endif\n");
  macros_.merge(outcomes);
}

void HeaderPaster::paste_header(const SourceFile& header, const SourceFile& includer) {
  if (!may_go_on()) return;
  if (open_files_ > deepest_includes) {
    error_ =
        make_error(Fault::caller, CL_BUILD_PROGRAM_FAILURE,
                   "{}: #include is nested more than {} deep", includer.name, deepest_includes);
    return;
  }
  const bool is_repeat = visited_.contains(&header);
  const bool may_be_kept_out =
      !pasted_.insert(header.identity).second && made_once_.contains(header.identity);
  const std::size_t size = text_.size();
  const std::size_t effects = effects_;
  set_include_level(open_files_);
  insert(line_directive(header, {"", 1}));
  paste_file(header);
  set_include_level(open_files_ - 1);
  if (is_repeat && effects_ == effects) {
    text_.resize(size);
  } else if (may_be_kept_out && header.guards.empty() && header.once_guard.empty()) {
    leave_to_compiler(header);
  }
}

}  // namespace surefoot
