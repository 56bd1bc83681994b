#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "source/macro_table.hpp"

namespace surefoot {

/// What can be told of the condition of an #if, #ifdef, #elif or #else without knowing the
/// compiler.
struct Condition {
  struct Fact {
    std::string name;
    bool is_defined;
  };

  /// `is_absent` says which names to take for not predefined. It may be null.
  [[nodiscard]] static Condition of(std::string_view directive, Tokens operands,
                                    const MacroTable& macros,
                                    const std::function<bool(const std::string&)>& is_absent = {});

  /// Notes in `macros` what follows if it turns out so.
  void suppose(bool outcome, MacroTable& macros) const;

  std::optional<bool> truth;  ///< Nothing if it depends on the compiler, or is malformed.
  std::vector<Fact> if_true;
  std::vector<Fact> if_false;
};

}  // namespace surefoot
