#pragma once

#include <set>
#include <span>
#include <string>

#include "source/source_file.hpp"

namespace surefoot {

/// What a unit may do to its headers through _Pragma, which no directive shows.
struct HiddenPragmas {
  std::set<const SourceFile*> once;  ///< The files whose code may make a `#pragma once`.
  std::set<std::string> popped;      ///< The macros that a `#pragma pop_macro` may restore.

  bool operator==(const HiddenPragmas&) const = default;
};

/// A line of code counts if it leads both to _Pragma and to the pragma's name, through any of the
/// files' definitions. Conditionals are not evaluated.
[[nodiscard]] HiddenPragmas find_hidden_pragmas(std::span<const SourceFile* const> files);

}  // namespace surefoot
