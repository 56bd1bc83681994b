#include "source/source_traits.hpp"

#include <algorithm>
#include <utility>

#include "source/build_options.hpp"
#include "source/source_text.hpp"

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

/// The -D options, as #define lines.
std::string defines_in(const std::string& options) {
  std::string lines;
  bool follows_flag = false;
  for (std::string word : split_options(options)) {
    const bool is_definition = std::exchange(follows_flag, word == "-D");
    if (!is_definition && !word.starts_with("-D")) continue;
    if (const auto equals = word.find('='); equals != std::string::npos) word[equals] = ' ';
    lines += "#define " + word.substr(is_definition ? 0 : 2) + "\n";
  }
  return lines;
}

bool includes_by_macro(const std::string& text) {
  return text.find("include") != std::string::npos &&
         std::ranges::any_of(find_directives(text), [](const Directive& directive) {
           return directive.name == "include" && !directive.operand.starts_with('"') &&
                  !directive.operand.starts_with('<');
         });
}

}  // namespace

SourceTraits traits_of(const ProgramSource& source) {
  std::string code;
  for (const SourceUnit& unit : source.units) {
    if (includes_by_macro(unit.text)) return {{.all = true}, {.all = true}, {.all = true}};
    code += defines_in(unit.options) + without_comments(unit.text) + "\n";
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
