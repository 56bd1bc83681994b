#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot {

/// The words of an OpenCL option string. Quotes and backslashes work as in a shell, and are
/// removed; a quote that is never closed runs to the end. Nothing is expanded. But a single quote
/// quotes only at the start of a word, or straight after -D or -I, so -DV='a' defines a character.
[[nodiscard]] std::vector<std::string> split_options(std::string_view options);

/// The version of OpenCL C that the last -cl-std names, as its macros have it: 120 for CL1.2. C++
/// for OpenCL counts as the version that it builds on. Nothing without such an option.
[[nodiscard]] std::optional<unsigned> language_version(std::string_view options);

/// An option string, sorted by what its words do.
struct ParsedOptions {
  explicit ParsedOptions(std::string_view options);

  /// Whether some -D or -U names this macro.
  [[nodiscard]] bool sets_macro(std::string_view name) const;
  /// All of the -D and -U options, as the directives that they stand for.
  [[nodiscard]] std::string macro_directives() const;

  struct Macro {
    std::string name;
    std::string directive;  ///< A whole #define or #undef, with its line break.
  };
  std::vector<Macro> macros;             ///< In order, so the last of a name counts.
  std::vector<std::string> directories;  ///< Of -I.
  /// The other words, but for those on warnings, each followed by a space. These may bear on which
  /// macros a compiler predefines.
  std::string switches;
};

}  // namespace surefoot
