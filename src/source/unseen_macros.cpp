#include "source/unseen_macros.hpp"

#include <algorithm>

#include "source/build_options.hpp"
#include "source/tokenizer.hpp"

namespace surefoot {

std::vector<std::string> macros_absent_from(const Features& features) {
  std::vector<std::string> absent;
  for (const FeatureRow& row : feature_table) {
    if (row.self_test.empty() || features.has(row.feature)) continue;
    std::ranges::move(macros_of(row), std::back_inserter(absent));
  }
  return absent;
}

std::string with_macros_unseen(const SourceUnit& unit, std::vector<std::string> macros) {
  const ParsedOptions options(unit.options);
  std::erase_if(macros, [&](const std::string& macro) { return options.sets_macro(macro); });
  if (macros.empty()) return unit.text;
  std::string text;
  std::size_t copied = 0;
  for (Tokenizer tokenizer(unit.text); const Line* line = tokenizer.next_line();) {
    constexpr std::array without_macros{"pragma", "error", "warning"};
    if (std::ranges::count(without_macros, line->directive()) != 0) continue;
    bool names_extension = false;  // As in the argument of a macro that makes a _Pragma.
    for (const Token& token : line->tokens) {
      if (!names_extension && std::ranges::count(macros, token.spelling) != 0) {
        text.append(unit.text, copied, token.end - copied).append("_is_absent");
        copied = token.end;
      }
      names_extension = token == "EXTENSION";
    }
  }
  return text.append(unit.text, copied);
}

}  // namespace surefoot
