#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "source/macro_definition.hpp"

namespace surefoot {

/// All that a name may be at one point of a source, on one compiler or another.
struct MacroState {
  bool may_be_undefined = true;
  bool may_be_predefined = true;  ///< By the compiler, as anything.
  bool may_be_opaque = false;     ///< Defined by the source, in a way that was not followed.
  std::vector<const MacroDefinition*> definitions;

  [[nodiscard]] static MacroState undefined() { return {true, false}; }
  [[nodiscard]] static MacroState defined_as(const MacroDefinition& definition) {
    return {false, false, false, {&definition}};
  }

  [[nodiscard]] bool may_be_defined() const {
    return may_be_predefined || may_be_opaque || !definitions.empty();
  }
  /// Null unless there is no other possibility.
  [[nodiscard]] const MacroDefinition* sure_definition() const;
  void merge(const MacroState& other);
};

/// The macros of a source that is read without knowing the compiler, and so without knowing which
/// way some conditionals go. Each such branch is followed and undone, and their ends are merged.
class MacroTable {
 public:
  using Mark = std::size_t;
  using Changes = std::map<std::string, MacroState>;

  [[nodiscard]] const MacroState& operator[](const std::string& name) const;

  /// For a directive of the source.
  void assign(const std::string& name, MacroState state);
  /// For what follows from a branch being taken.
  void narrow(const std::string& name, MacroState state);
  /// Declares a name of our own making, which no compiler predefines.
  void reserve(const std::string& name) { states_.try_emplace(name, MacroState::undefined()); }
  /// Whether any directive so far, in any branch, has changed it.
  [[nodiscard]] bool was_assigned(const std::string& name) const {
    return assigned_.contains(name);
  }

  [[nodiscard]] Mark mark() const { return log_.size(); }
  [[nodiscard]] Changes changes_since(Mark mark) const;
  void undo(Mark mark);
  /// Goes on as after any one of these changes.
  void merge(const std::vector<Changes>& alternatives);

 private:
  std::unordered_map<std::string, MacroState> states_;
  std::unordered_set<std::string> assigned_;
  std::vector<std::pair<std::string, MacroState>> log_;  ///< Each name's state before a change.
};

}  // namespace surefoot
