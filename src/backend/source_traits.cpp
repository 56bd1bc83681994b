#include "backend/source_traits.hpp"

#include <algorithm>

#include "backend/source_text.hpp"

namespace surefoot {
namespace {

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_';
}

bool is_order_dependent(std::string_view word, bool pastes_tokens) {
  const auto is_one_of = [](std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, text) != words.end();
  };
  if (word.starts_with("atomic_") || word.starts_with("__builtin_") ||
      word.starts_with("__sync_") || word.starts_with("__atomic_") ||
      is_one_of(word, {"asm", "__asm", "__asm__"})) {
    return true;
  }
  // Programs about matter have many other names that start this way.
  if (word.starts_with("atom_") &&
      is_one_of(word.substr(5), {"add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and",
                                 "or", "xor"})) {
    return true;
  }
  return pastes_tokens && is_one_of(word, {"atom", "atom_", "atomic"});
}

void scan(std::string_view code, bool pastes_tokens, SourceTraits& traits) {
  for (const char* at = code.begin(); at != code.end();) {
    const char* start = std::find_if(at, code.end(), is_word_letter);
    at = std::find_if_not(start, code.end(), is_word_letter);
    const std::string_view word(start, at);
    traits.prints = traits.prints || word == "printf";
    traits.sees_groups = traits.sees_groups || word.starts_with("get_local_") ||
                         word.starts_with("get_group_") || word.starts_with("get_num_");
    traits.order_dependent = traits.order_dependent || is_order_dependent(word, pastes_tokens);
  }
}

}  // namespace

SourceTraits traits_of(const ProgramSource& source) {
  SourceTraits traits;
  for (const SourceUnit& unit : source.units) {
    const std::string code = without_comments(unit.text) + "\n" + unit.options;
    scan(code, code.find("##") != std::string::npos, traits);
    if (code.find("include") == std::string::npos) continue;
    for (const Directive& directive : find_directives(unit.text)) {
      const bool is_named_by_macro =
          !directive.operand.starts_with('"') && !directive.operand.starts_with('<');
      if (directive.name == "include" && is_named_by_macro) return {true, true, true};
    }
  }
  return traits;
}

}  // namespace surefoot
