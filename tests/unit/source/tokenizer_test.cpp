#include "source/tokenizer.hpp"

#include <gtest/gtest.h>

#include <random>

#include "source/line_map.hpp"

namespace surefoot {
namespace {

/// The tokens between bars, and a line for each line.
std::string tokens_of(std::string_view text) {
  std::string shown;
  for (Tokenizer tokenizer(text); const Line* line = tokenizer.next_line();) {
    for (const Token& token : line->tokens) shown += token.spelling + "|";
    shown += '\n';
  }
  return shown;
}

TEST(Tokenizer, TakesTheLongestToken) {
  EXPECT_EQ(tokens_of("a+++b<<=1e+5f-.5...x.y..z->$é"),
            "a|++|+|b|<<=|1e+5f|-|.5...x.y..z|->|$é|\n");
  EXPECT_EQ(tokens_of("f(a, ...) a..b x##y"), "f|(|a|,|...|)|a|.|.|b|x|##|y|\n");
}

TEST(Tokenizer, KnowsEveryOtherSpelling) {
  EXPECT_EQ(tokens_of("\xef\xbb\xbf%: de\\\nfi\\ \r\nne A %:%: <% %> <: :> ?\?= ?\?/\n?\?! ? ?"),
            "#|define|A|##|{|}|[|]|#|||?|?|\n");
}

TEST(Tokenizer, CommentsAndLiteralsHideEachOther) {
  EXPECT_EQ(tokens_of("a/*/ \" \n */b '\"' \"/*\\\"\" // c \\\n d\ne /\\\n* f *\\\n/ it's /* g\nh"),
            "a|b|'\"'|\"/*\\\"\"|\ne|it|'s /* g|\nh|\n");
  EXPECT_EQ(tokens_of("#include <a//it's.h>\n#include \"b\\\" c"),
            "#|include|<a//it's.h>|\n#|include|\"b\\\"|c|\n");
}

TEST(Tokenizer, CountsLinesHoweverTheyEnd) {
  const std::string text = "a // b\r#if \\\r\n A\r\n\n /* c\n */ # endif\n";
  const std::vector<Line> directives = find_directives(text);
  ASSERT_EQ(directives.size(), 2);
  EXPECT_EQ(text.substr(directives[0].begin(), directives[0].end - directives[0].begin()),
            "#if \\\r\n A\r\n");
  EXPECT_EQ(directives[0].next_number, 4);
  EXPECT_EQ(directives[1].directive(), "endif");
  EXPECT_EQ(directives[1].next_number, 7);
}

TEST(Tokenizer, AnyBytesGiveTokensInOrder) {
  constexpr std::string_view letters("\\\n\r ?=/*\"'#<%:.1ea\0\xff", 20);
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string text(random() % 12, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    std::size_t reached = 0;
    for (const Token& token : tokenize(text)) {
      ASSERT_TRUE(reached <= token.begin && token.begin < token.end && token.end <= text.size())
          << text;
      reached = token.end;
    }
  }
}

TEST(LineMap, FollowsBothFormsOfTheDirective) {
  const LineMap lines("a\n#line 10 \"x.h\"\nb\n#line N\n# 70\nc\nd\n");
  const auto place_of = [&](std::size_t line) {
    const auto place = lines.place_of(line).value_or(LineMap::Place{"none"});
    return place.file + ":" + std::to_string(place.line);
  };
  EXPECT_EQ(place_of(1), "none:0");
  EXPECT_EQ(place_of(3), "x.h:10");
  EXPECT_EQ(place_of(7), "x.h:71");
}

}  // namespace
}  // namespace surefoot
