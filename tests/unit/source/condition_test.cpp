#include "source/condition.hpp"

#include <random>

#include "preprocessor.hpp"
#include "source/source_file.hpp"

namespace surefoot::testing {
namespace {

const std::string condition_macros =
    "#undef NONE\n#undef V_\n#define ONE 1\n#define EMPTY\n#define SUM 1 + 2\n#define SELF (SELF + "
    "1)\n"
    "#define GLUE(a, b) a##b\n#define CAT(a, b) GLUE(a, b)\n#define V_1 7\n#define TWICE(x) x * x\n"
    "#define SECOND(a, b, ...) b\n#define CALL(f, ...) f(__VA_ARGS__)\n#define HAS defined(ONE)\n";

class Conditions : public ::testing::Test {
 protected:
  Conditions() {
    for (const auto& [line, definition, code, end, selects, guard] : file_.directives) {
      macros_.assign(line.operands()[0].spelling,
                     definition ? MacroState::defined_as(*definition) : MacroState::undefined());
    }
  }
  [[nodiscard]] Condition of(const std::string& text) const {
    return Condition::of("if", tokenize(text), macros_);
  }

  SourceFile file_{"macros", condition_macros};
  MacroTable macros_;
};

std::string random_expression(std::mt19937& random, int depth) {
  if (depth == 0) {
    return one_of(
        random, {"0", "1", "3u", "017", "0x10L", "0xFFFFFFFFFFFFFFFF", "NONE", "ONE EMPTY", "SUM",
                 "SELF", "CAT(V_, ONE)", "GLUE(, 5)", "TWICE(SUM)", "CALL(SECOND, 1, 2, 3)", "HAS",
                 "TWICE", "defined NONE", "defined(EMPTY)"});
  }
  const std::string left = random_expression(random, depth - 1);
  const std::string right = random_expression(random, static_cast<int>(random() % depth));
  switch (random() % 6) {
    case 0:
      return one_of(random, {"! ", "- ", "~ ", "+ "}) + "(" + left + ")";
    case 1:
      return "(" + right + " ? " + left + " : - 2)";
    case 2:
      return "((" + left + one_of(random, {") / 3)", ") % 5)", ") << 2)", ") >> 1)"});
    default:
      return left +
             one_of(random, {" + ", " - ", " * ", " & ", " | ", " ^ ", " && ", " || ",
                             " == ", " != ", " < ", " > ", " <= ", " >= "}) +
             right;
  }
}

TEST_F(Conditions, AgreeWithTheSystemsPreprocessor) {
  std::mt19937 random(1);
  std::string text = condition_macros;
  std::vector<std::string> expressions;
  for (int round = 0; round < 2000; ++round) {
    const std::string& one = expressions.emplace_back(random_expression(random, 1 + round % 4));
    text += "#if " + one + "\nyes\n#else\nno\n#endif\n";
  }
  const std::vector<std::string> expected = preprocessed(text, "");
  ASSERT_EQ(expected.size(), expressions.size());
  for (std::size_t at = 0; at < expected.size(); ++at) {
    EXPECT_EQ(of(expressions[at]).truth, expected[at] == "yes") << expressions[at];
  }
}

TEST_F(Conditions, ThatDependOnTheCompilerOrAreMalformedAreUndecided) {
  for (const std::string& text : std::vector<std::string>{
           "X", "X > 1 && ONE", "CAT(V_, X)", "__has_builtin(x)", "1 / 0", "1 +", "(1", "",
           "GLUE(1)", "defined", "1.5", std::string(100000, '(') + "1"}) {
    EXPECT_EQ(of(text).truth, std::nullopt) << text;
  }
  EXPECT_EQ(of("X > 1 && NONE").truth, false);
  EXPECT_EQ(of("__has_builtin(x) || ONE").truth, true);
}

TEST_F(Conditions, AreKnownInsideTheirOwnBranch) {
  of("defined X && !defined Y && Z > 2").suppose(true, macros_);
  EXPECT_EQ(of("defined X").truth, true);
  EXPECT_EQ(of("Y").truth, false);
  EXPECT_EQ(of("defined X && !defined Y && Z > 2").truth, true);
  EXPECT_EQ(of("Z > 3").truth, std::nullopt);
}

}  // namespace
}  // namespace surefoot::testing
