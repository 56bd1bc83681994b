#include "source/half_use.hpp"

#include <algorithm>

#include "source/build_options.hpp"
#include "source/spirv.hpp"
#include "source/tokenizer.hpp"

namespace surefoot {
namespace {

constexpr std::uint32_t float16_buffer_capability = 8;
constexpr std::uint32_t float16_capability = 9;

bool names_halves(const Token& token) {
  const std::string_view name = token.spelling;
  const std::string_view without_width = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return without_width == "half" || name.starts_with("convert_half") ||
         name.starts_with("vstore_half") || name.starts_with("vstorea_half");
}

bool unit_may_make_halves(const SourceUnit& unit) {
  if (unit.is_spirv()) {
    return spirv::declares_capability(unit.spirv, float16_buffer_capability) ||
           spirv::declares_capability(unit.spirv, float16_capability);
  }
  const std::string text = ParsedOptions(unit.options).macro_directives() +
                           std::string(without_byte_order_mark(unit.text));
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    if (line->includes() || std::ranges::any_of(line->tokens, names_halves)) return true;
  }
  return false;
}

}  // namespace

bool may_make_halves(const ProgramSource& source) {
  return std::ranges::any_of(source.units, unit_may_make_halves);
}

}  // namespace surefoot
