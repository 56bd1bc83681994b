#include "source/printing.hpp"

#include <gtest/gtest.h>

namespace surefoot {
namespace {

const std::string pasting_macros = "#define GLUE(a, b) a##b\n#define CAT(a, b) GLUE(a, b)\n";

TEST(Printing, NoDisguiseHidesIt) {
  for (const std::string text : {
           "#if 0\nprintf(\"\");\n#endif",
           "pri\\\nntf(\"\");",
           "#include NAME",
           "GLUE(pri, ntf)(\"\");",
           "CAT(CAT(p, r), CAT(CAT(i, n), CAT(t, f)))(\"\");",
           "#define SAY(x) print##x\nSAY(f)(\"\");",
           "#define A pr\n#define B C\n#define C intf\nCAT(A, B)(\"\");",
           "#define APPLY(m, x, y) m(x, y)\nAPPLY(GLUE, pri, ntf)(\"\");",
           "#define OPEN GLUE(pri,\nOPEN ntf)(\"\");",
           "GLUE(GL, UE)(pri, ntf)(\"\");",
       }) {
    EXPECT_TRUE(may_print({.units = {{""}, {pasting_macros + text}}})) << text;
  }
  EXPECT_TRUE(may_print({.units = {{"SAY(\"\");", "-D SAY=printf"}}}));
  EXPECT_TRUE(may_print({.units = {{pasting_macros + "CAT(A, f)(\"\");", "-DA=print"}}}));
}

TEST(Printing, OrdinaryWordsAndPastingAreNotIt) {
  EXPECT_FALSE(may_print({.units = {{"// printf\nchar s[] = \"printf\"; int my_printf_count;"}}}));
  EXPECT_FALSE(may_print(
      {.units = {{pasting_macros +
                  "#define REAL(x) x##f\n"
                  "int p, r, i, n, t; CAT(float, n) f = CAT(vload, n)(i, p) * REAL(1.0);"}}}));
}

}  // namespace
}  // namespace surefoot
