#include "source/source_traits.hpp"

#include <algorithm>

#include "source/build_options.hpp"
#include "source/tokenizer.hpp"

namespace surefoot {
namespace {

bool is_order_dependent(std::string_view word) {
  const auto is_one_of = [](std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text) != words.end();
  };
  if (word.starts_with("atomic_") || word.starts_with("__builtin_") ||
      word.starts_with("__sync_") || word.starts_with("__atomic_") ||
      is_one_of(word, {"asm", "__asm", "__asm__"})) {
    return true;
  }
  // Programs about matter have many other names that start this way.
  return word.starts_with("atom_") &&
         is_one_of(word.substr(5), {"add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max",
                                    "and", "or", "xor"});
}

bool tells_of_groups(std::string_view word) {
  return word.starts_with("get_local_") || word.starts_with("get_group_") ||
         word.starts_with("get_num_") || word == "local" || word == "__local" || word == "barrier";
}

}  // namespace

SourceTraits traits_of(const ProgramSource& source) {
  std::string code;
  for (const SourceUnit& unit : source.units) {
    const std::string text = ParsedOptions(unit.options).macro_directives() + unit.text;
    for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
      if (line->directive() == "include" && !line->operands().empty() &&
          line->operands()[0].kind != Token::literal) {
        return {{.all = true}, {.all = true}, {.all = true}};
      }
      code += spelled(line->tokens) + "\n";
    }
  }
  const SourceOutline outline(code);
  const auto reaching = [&](auto is_sought, std::initializer_list<std::string_view> names) {
    return outline.functions_reaching([&](std::string_view word) {
      // Shorter words than this are everywhere, and nobody pastes names from them.
      const bool may_be_pasted = outline.pastes_tokens() && word.size() >= 3;
      const auto begins = [&](std::string_view name) { return name.starts_with(word); };
      return is_sought(word) || (may_be_pasted && std::ranges::any_of(names, begins));
    });
  };
  return {
      reaching(is_order_dependent, {"atom_", "atomic_"}),
      reaching([](std::string_view word) { return word == "printf"; }, {"printf"}),
      reaching(tells_of_groups, {"get_local_", "get_group_", "get_num_"}),
  };
}

}  // namespace surefoot
