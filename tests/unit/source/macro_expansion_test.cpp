#include "source/macro_expansion.hpp"

#include <map>
#include <random>

#include "preprocessor.hpp"

namespace surefoot::testing {
namespace {

/// The words that `code` becomes after the #defines of `macros`, or "failed" alone.
std::vector<std::string> expanded(const std::string& macros, const std::string& code) {
  std::map<std::string, MacroDefinition> definitions;
  for (const Line& line : find_directives(macros)) {
    if (auto macro = MacroDefinition::of(line)) definitions.emplace(macro->name, *macro);
  }
  const auto tokens = expand_macros(tokenize(code), [&](const std::string& name) {
    const auto found = definitions.find(name);
    return found == definitions.end() ? nullptr : &found->second;
  });
  if (!tokens) return {"failed"};
  std::vector<std::string> words;
  for (const Token& token : *tokens)
    std::ranges::move(split(token.spelling, ' '), std::back_inserter(words));
  return words;
}

/// Every token is an identifier, so that every paste is valid.
std::string random_body(std::mt19937& random, bool is_optional = false) {
  std::string body;
  for (auto operands = random() % 5; operands-- > 0;) {
    if (!body.empty()) body += one_of(random, {" ", " ## "});
    if (!is_optional && random() % 3 == 0) {
      body += "__VA_OPT__(" + random_body(random, true) + ")";
    } else {
      body += one_of(random, {"a", "b", "__VA_ARGS__", "word", "PAIR", "EMPTY"});
    }
  }
  return body;
}

TEST(MacroExpansion, PastesAndOptionalPartsAreThoseOfThePreprocessor) {
  std::mt19937 random(7);
  std::string macros = "#define EMPTY\n#define PAIR left right\n";
  std::string code;
  for (unsigned index = 0; index < 600; ++index) {
    macros += fmt::format("#define M{}(a, b, ...) {}\n", index, random_body(random));
    code += fmt::format("case{0} M{0}", index);
    for (const char* before : {"(", ",", ","})
      code.append(before).append(one_of(random, {"", "x", "y z", "EMPTY", "PAIR"}));
    code += ") ";
  }
  EXPECT_EQ(expanded(macros, code), preprocessed(macros + code, ""));
}

TEST(MacroExpansion, AnOptionalPartMayHoldBracketsAndBecomeAString) {
  const std::string macros =
      "#define CALL(f, ...) f ( 0 __VA_OPT__(, ( __VA_ARGS__ )) )\n#define NAME n\n"
      "#define HEADER(a, ...) #__VA_OPT__(a.__VA_ARGS__)\n";
  const std::string code = "CALL(g) CALL(g, 1 , 2) HEADER(NAME) HEADER(NAME, h)";
  EXPECT_EQ(expanded(macros, code), preprocessed(macros + code, ""));
}

TEST(MacroExpansion, AStringKeepsTheSpaceBeforeWhatIsOptionalOrEmpty) {
  const std::string macros =
      "#define QUOTE(x) #x\n#define STRING(x) QUOTE(x)\n#define EMPTY\n"
      "#define M(...) a __VA_OPT__(b)-__VA_OPT__( c)\n#define N(x) a x.c\n#define SAME(x) x\n";
  const std::string code =
      "STRING(M(1).h) STRING(M().h) STRING(N()) STRING(a EMPTY.h) STRING(a-SAME(EMPTY).h)";
  EXPECT_EQ(expanded(macros, code), preprocessed(macros + code, ""));
}

TEST(MacroExpansion, AnArgumentIsExpandedOnceHoweverOftenItIsAskedFor) {
  std::string code = "x";
  for (unsigned depth = 0; depth < 40; ++depth) code = "SAME(" + code + ")";
  EXPECT_EQ(expanded("#define SAME(...) __VA_OPT__(__VA_ARGS__)\n", code),
            std::vector<std::string>{"x"});
}

}  // namespace
}  // namespace surefoot::testing
