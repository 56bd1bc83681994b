#include "source/double_use.hpp"

#include <algorithm>
#include <deque>

#include "source/build_options.hpp"
#include "source/condition.hpp"

namespace surefoot {
namespace {

bool is_double_type(std::string_view name) {
  constexpr std::string_view types[] = {"double",  "double2", "double3",
                                        "double4", "double8", "double16"};
  return std::ranges::count(types, name) != 0;
}

class DoubleSearch {
 public:
  bool finds_in(std::string_view text) {
    for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
      if (line->is_directive()) {
        follow(*line);
      } else if (is_live() && std::ranges::any_of(line->tokens, [&](const Token& token) {
                   return token.kind == Token::identifier && leads_to_double(token.spelling);
                 })) {
        return true;
      }
    }
    return false;
  }

 private:
  enum class Branch : std::uint8_t { taken, awaited, passed };

  [[nodiscard]] bool is_live() const { return open_.empty() || open_.back() == Branch::taken; }

  void follow(const Line& line) {
    if (line.opens_conditional()) open_.push_back(is_live() ? Branch::awaited : Branch::passed);
    if (line.closes_conditional() && !open_.empty()) open_.pop_back();
    if ((line.opens_conditional() || line.continues_conditional()) && !open_.empty()) {
      open_.back() = open_.back() == Branch::awaited ? decide(line) : Branch::passed;
    } else if (auto definition = MacroDefinition::of(line); definition && is_live()) {
      const MacroDefinition& kept = definitions_.emplace_back(*std::move(definition));
      macros_.assign(kept.name, MacroState::defined_as(kept));
      searched_.clear();
    } else if (line.directive() == "undef" && is_live() && !line.operands().empty()) {
      macros_.assign(line.operands()[0].spelling, MacroState::undefined());
    }
  }

  [[nodiscard]] Branch decide(const Line& line) const {
    const auto is_absent = [](const std::string&) { return true; };
    const auto truth = Condition::of(line.directive(), line.operands(), macros_, is_absent).truth;
    return !truth ? Branch::passed : *truth ? Branch::taken : Branch::awaited;
  }

  bool leads_to_double(const std::string& first) {
    for (std::vector<std::string> waiting{first}; !waiting.empty();) {
      const std::string name = std::move(waiting.back());
      waiting.pop_back();
      const MacroDefinition* macro = macros_[name].sure_definition();
      if (macro == nullptr && is_double_type(name)) return true;
      if (macro == nullptr || !searched_.insert(macro).second) continue;
      std::ranges::move(macro->free_names(), std::back_inserter(waiting));
    }
    return false;
  }

  MacroTable macros_;
  std::deque<MacroDefinition> definitions_;
  std::unordered_set<const MacroDefinition*> searched_;
  std::vector<Branch> open_;
};

}  // namespace

bool names_doubles(const SourceUnit& unit) {
  DoubleSearch search;
  return search.finds_in(ParsedOptions(unit.options).macro_directives()) ||
         search.finds_in(unit.text);
}

}  // namespace surefoot
