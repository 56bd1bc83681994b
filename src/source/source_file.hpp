#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/macro_definition.hpp"

namespace surefoot {

/// What `__INCLUDE_LEVEL__` is called in a SourceFile, since the compiler would find it 0.
inline constexpr const char* include_level_macro = "SUREFOOT_INCLUDE_LEVEL";

/// A file of source, with its directives found and its conditionals matched up.
struct SourceFile {
  struct Directive {
    Line line;
    std::optional<MacroDefinition> definition;
    bool follows_code = false;  ///< Whether there is any between it and the directive before.
    /// Of an #if, #elif or #else, the index of the directive that ends its branch. It is 0 for
    /// other directives, and for all in a file whose conditionals do not match.
    std::size_t branch_end = 0;
    bool selects_headers = false;  ///< Of an #if: whether an #include is in any of its branches.
    bool is_guard = false;  ///< Of an #if: it spans most of the file, and defines what it tests.
  };

  /// If `once_macro` is given and the text has a `#pragma once`, which pasting would disable, that
  /// becomes a guard on this macro.
  SourceFile(std::string file_name, std::string_view contents, const std::string& once_macro = {});

  std::string name;  ///< As messages show it.
  std::string text;  ///< It ends with a line break.
  std::vector<Directive> directives;
  bool ends_with_code = false;      ///< Whether there is any after the last directive.
  std::string once_guard;           ///< The `once_macro`, if it is used.
  std::vector<std::string> guards;  ///< The macros that its guards test and define.
  bool uses_include_level = false;
  bool has_pragma_operator = false;
  bool names_once_or_pop = false;  ///< Other than in a #pragma.
  std::size_t identity = 0;        ///< Of a header. It is the same for all the links to one file.
  std::size_t next_directory = 0;  ///< The -I directory at which its #include_next starts.
};

}  // namespace surefoot
