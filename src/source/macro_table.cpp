#include "source/macro_table.hpp"

#include <algorithm>

namespace surefoot {
namespace {

constexpr std::size_t most_definitions = 256;

}  // namespace

const MacroDefinition* MacroState::sure_definition() const {
  const bool is_sure =
      !may_be_undefined && !may_be_predefined && !may_be_opaque && definitions.size() == 1;
  return is_sure ? definitions.front() : nullptr;
}

void MacroState::merge(const MacroState& other) {
  may_be_undefined |= other.may_be_undefined;
  may_be_predefined |= other.may_be_predefined;
  may_be_opaque |= other.may_be_opaque;
  for (const MacroDefinition* definition : other.definitions) {
    if (std::ranges::count(definitions, definition) == 0) definitions.push_back(definition);
  }
  may_be_opaque |= definitions.size() > most_definitions;
  if (may_be_opaque) definitions.clear();
}

const MacroState& MacroTable::operator[](const std::string& name) const {
  static const MacroState untouched;
  const auto found = states_.find(name);
  return found == states_.end() ? untouched : found->second;
}

void MacroTable::assign(const std::string& name, MacroState state) {
  assigned_.insert(name);
  narrow(name, std::move(state));
}

void MacroTable::narrow(const std::string& name, MacroState state) {
  log_.emplace_back(name, std::exchange(states_[name], std::move(state)));
}

MacroTable::Changes MacroTable::changes_since(Mark mark) const {
  Changes changes;
  for (std::size_t at = mark; at < log_.size(); ++at) {
    changes.try_emplace(log_[at].first, (*this)[log_[at].first]);
  }
  return changes;
}

void MacroTable::undo(Mark mark) {
  for (; log_.size() > mark; log_.pop_back()) {
    states_[log_.back().first] = std::move(log_.back().second);
  }
}

void MacroTable::merge(const std::vector<Changes>& alternatives) {
  struct Merged {
    MacroState state{false, false};
    std::size_t alternatives = 0;
  };
  std::map<std::string, Merged> merged;
  for (const Changes& changes : alternatives) {
    for (const auto& [name, state] : changes) {
      merged[name].state.merge(state);
      ++merged[name].alternatives;
    }
  }
  for (auto& [name, one] : merged) {
    if (one.alternatives != alternatives.size()) one.state.merge((*this)[name]);
    narrow(name, std::move(one.state));
  }
}

}  // namespace surefoot
