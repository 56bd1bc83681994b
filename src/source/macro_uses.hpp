#pragma once

#include <map>
#include <optional>
#include <string>

#include "hal/program.hpp"
#include "source/tokenizer.hpp"

namespace surefoot {

/// How far a unit depends on a name, should the compiler have predefined it. In rising order.
enum class MacroUse : std::uint8_t {
  presence,        ///< Only on whether it is defined.
  value_in_code,   ///< On its value too, which may be any tokens.
  value_in_tests,  ///< On its value in an #if, where it is nearly always one number.
};

struct ExternalMacros {
  /// The names whose meaning is the compiler's to give: those that conditionals test, directly or
  /// through other macros, and elsewhere those that look like a compiler's. Names that the options
  /// set are left out, and so are those that the text defines or undefines before all else.
  /// Compiler queries are included, with `presence` for their truth.
  std::map<std::string, MacroUse> uses;
  /// A name about which no driver can be asked, so that each compiler may give it another meaning:
  /// a query such as __has_builtin in code or through a macro, a macro that pastes unknown
  /// names, or an #include whose header was left on disk.
  std::optional<std::string> unanswerable;
};

[[nodiscard]] ExternalMacros external_macros(const SourceUnit& unit);

inline constexpr std::size_t compiler_query_tokens = 4;

/// The question to the compiler with which `tokens` start, if they do, as "__has_builtin(x)".
[[nodiscard]] std::optional<std::string> compiler_query(Tokens tokens);

[[nodiscard]] inline bool is_compiler_query(std::string_view name) {
  return name.ends_with(')');
}

}  // namespace surefoot
