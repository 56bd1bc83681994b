#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "source/macro_expansion.hpp"
#include "source/macro_table.hpp"
#include "source/source_file.hpp"

namespace surefoot {

/// Finds the pragmas that change which headers are read, where code makes them with _Pragma.
class HiddenPragmas {
 public:
  struct Found {
    bool once = false;
    std::vector<std::string> popped;  ///< The macros that `pop_macro` restores.
  };

  /// Takes each file before its code. Nothing is expanded until the files have the words for it.
  void note(const SourceFile& file);

  /// `code` has no directives. Where macros have several definitions, the first of each are tried
  /// together, then the second, and so on. Code that cannot be expanded counts as having none.
  [[nodiscard]] Found find_in(std::string_view code, const MacroTable& macros);

 private:
  bool has_operator_ = false;
  bool has_operand_ = false;
  std::size_t allowance_ = free_tokens;  ///< The tokens that expansions may still make.
};

}  // namespace surefoot
