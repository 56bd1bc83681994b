#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "source/macro_definition.hpp"

namespace surefoot {

/// Expands the macros that use ##, for names such as `cl_khr_##x` that the text itself lacks.
/// Conditionals are not evaluated, so each definition that may be in force is tried.
class PasteExpander {
 public:
  enum class Place : std::uint8_t { code, condition };
  using Reader = std::function<void(Tokens expansion, Place place)>;

  explicit PasteExpander(Reader reader);

  /// Takes each line of a unit in turn.
  void read(const Line& line);

  /// Call it after the last line. It returns a macro that may make the name of a compiler's own,
  /// but whose expansions could not all be found.
  [[nodiscard]] std::optional<std::string> finish();

 private:
  struct Definition {
    std::size_t line = 0;
    std::optional<MacroDefinition> macro;  ///< Nothing if the name is then no macro.
  };

  /// What some tokens may lead to, by any definition so far: a set of those below.
  using Reach = unsigned;
  static constexpr Reach paste = 1;
  static constexpr Reach first_piece = 2;  ///< A token with which a predefined name could begin.
  static constexpr Reach call = 4;         ///< A macro that takes arguments.
  static constexpr Reach unclosed = 8;     ///< A body that leaves a bracket open.

  struct Name {
    std::vector<Definition> definitions;  ///< Those that may be in force, oldest first.
    std::vector<Name*> users;             ///< The macros whose bodies have this name.
    Reach reach = 0;
    bool is_pushed = false;  ///< A `#pragma pop_macro` may then bring back any definition.
  };

  /// A macro's name in code, and the brackets that may hold arguments.
  struct Invocation {
    std::vector<Token> tokens;
    std::size_t open_brackets = 0;
    bool has_conditional = false;
  };

  Name& entry(const std::string& name);
  static void spread(Name& name, Reach reach);
  [[nodiscard]] Reach reach_of(Tokens tokens) const;
  void read_definition(const Line& line);
  void read_code(const Token& token);
  void read_pragma(Tokens operands);
  [[nodiscard]] bool takes_arguments(Tokens start);
  void end_invocation();
  void follow(Tokens tokens, Place place, bool is_divided = false);
  bool expand_each_way(Tokens tokens, const std::function<void(Tokens)>& read, Reach& met);

  Reader reader_;
  std::unordered_map<std::string, Name> names_;
  std::size_t lines_ = 0;
  std::vector<std::size_t> branch_starts_;  ///< The lines of the branches that are open.
  Invocation invocation_;
  bool has_pastes_ = false;
  std::size_t allowance_;  ///< The tokens that expansions may still make.
  std::optional<std::string> unexpanded_;
};

}  // namespace surefoot
