#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/tokenizer.hpp"

namespace surefoot {

/// What a #define says.
struct MacroDefinition {
  /// Nothing for another line, or a #define without a name.
  [[nodiscard]] static std::optional<MacroDefinition> of(const Line& line);

  /// The place of `token` among the parameters, if it is one.
  [[nodiscard]] std::optional<std::size_t> parameter_index(const Token& token) const;
  /// If the body has `__VA_OPT__(` at `at`, the place of the bracket that closes it.
  [[nodiscard]] std::optional<std::size_t> end_of_optional(std::size_t at) const;
  /// The identifiers of the body that are neither parameters nor `__VA_OPT__`.
  [[nodiscard]] std::vector<std::string> free_names() const;

  std::string name;
  bool is_function_like = false;
  bool is_variadic = false;  ///< The last parameter then takes all the remaining arguments.
  std::vector<std::string> parameters;
  std::vector<Token> body;
};

}  // namespace surefoot
