#include "source/headers.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"

namespace surefoot::testing {
namespace {

class Includes : public ::testing::Test {
 protected:
  /// The words that the system's C preprocessor makes of `text`.
  static std::vector<std::string> preprocessed(const std::string& text,
                                               const std::string& options) {
    const Scratch elsewhere;
    elsewhere.write("in.c", text);
    const auto command =
        fmt::format("cd '{}' && " PREPROCESSOR " -w {} in.c >out", elsewhere.path(), options);
    EXPECT_EQ(std::system(command.c_str()), 0) << text;
    std::string output = must(os::read_file(elsewhere.path() + "/out", 1 << 24));
    std::ranges::replace(output, '\n', ' ');
    return split(output, ' ');
  }

  [[nodiscard]] std::string search_path() const { return "-I '" + headers.path() + "' "; }

  /// The captured unit must mean, without the headers, what the original means with them.
  void expect_same_meaning(const std::string& text, const std::string& defines = "") {
    const SourceUnit unit = must(capture_unit(text, search_path() + defines));
    EXPECT_EQ(preprocessed(unit.text, defines), preprocessed(text, search_path() + defines))
        << unit.text;
  }

  Scratch headers;
};

TEST_F(Includes, SourceWithoutThemIsUnchanged) {
  const std::string text = "#if A\r\nint a;\n#endif\n// #include \"x.h\"\nint b;";
  EXPECT_EQ(must(capture_unit(text, "")).text, text);
}

TEST_F(Includes, AreFoundBesideTheirIncluderAndKeepLineNumbers) {
  headers.write("my lib/a.h", "\xef\xbb\xbf\x61 __LINE__\r\n#include \"b.h\"\r\na __LINE__");
  headers.write("my lib/b.h", "b __LINE__ // the end\n");
  headers.write("b.h", "wrong");
  expect_same_meaning(
      "#include <my lib/a.h> /* one\ntwo */\n__LINE__\n#if 0\n#include \"b.h\"\n#else\n__LINE__\n"
      "#endif\n__LINE__\n#line 500\n  # \\\n include \"my lib/b.h\"\n__LINE__\n");
}

TEST_F(Includes, InCommentsStringsAndSkippedBranchesDoNothing) {
  headers.write("a.h", "/* a */ a\n");
  expect_same_meaning(
      "/*\n#include \"a.h\"\n*/ x\n\"/*\"\n#include \"a.h\"\n// \\\n#include \"a.h\"\n"
      "#ifdef HOST\n#include <no_such_header.h>\n#endif\n");
}

TEST_F(Includes, AGuardThatIsDefinedFromOutsideHidesOnlyItsOwnFile) {
  headers.write("a.h", "#ifndef A\n#define A\n#include \"b.h\"\na\n#endif\n");
  headers.write("b.h", "#ifndef B\n#define B\nb\n#endif\n");
  expect_same_meaning("#include \"a.h\"\n#include \"b.h\"\n", "-D A");
  expect_same_meaning("#define A\n#include \"a.h\"\n#include \"b.h\"\n");
  expect_same_meaning("#include \"b.h\"\n#undef B\n#include \"b.h\"\n");
}

TEST_F(Includes, MacrosAndTestsForHeadersAreResolvedBesideTheirFile) {
  headers.write("sub/a.h",
                "#define NAME \"b.h\"\n#include NAME\n#if __has_include(\"b.h\") && \\\n"
                "!__has_include(\"no.h\")\nfound __LINE__\n#endif\n");
  headers.write("sub/b.h", "b\n");
  expect_same_meaning("#include \"sub/a.h\"\n");
}

TEST_F(Includes, HeadersThatAllIncludeEachOtherArePastedOnce) {
  std::string includes;
  for (int number = 0; number < 40; ++number) {
    headers.write(
        fmt::format("{}.h", number),
        fmt::format("#if !defined(G{0})\n#define G{0}\n{1}x{0}\n#endif\n", number, includes));
    includes += fmt::format("#include \"{}.h\"\n", number);
  }
  expect_same_meaning(includes);
}

TEST_F(Includes, RandomGraphsOfGuardedHeadersKeepTheirMeaning) {
  constexpr unsigned count = 6;
  for (unsigned seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto body = [&](unsigned own) {
      std::string text;
      for (int line = 0; line < 3; ++line) {
        const auto include = fmt::format("#include \"{}.h\"\n", random() % count);
        text +=
            random() % 3 == 0 ? fmt::format("#if {}\n{}#endif\n", random() % 2, include) : include;
        text += fmt::format("file{} __LINE__\n", own);
      }
      return text;
    };
    for (unsigned own = 0; own < count; ++own) {
      headers.write(fmt::format("{}.h", own),
                    random() % 2 == 0
                        ? "#pragma once\n" + body(own)
                        : fmt::format("#ifndef G{0}\n#define G{0}\n{1}#endif\n", own, body(own)));
    }
    expect_same_meaning(body(count));
  }
}

TEST_F(Includes, NamedHeadersComeBeforeFiles) {
  headers.write("lib/a.h", "file");
  const SourceUnit unit =
      must(capture_unit("#include \"lib/a.h\"\n", search_path(),
                        {{"lib/a.h", "#include \"b.h\""}, {"lib/b.h", "named"}}));
  EXPECT_EQ(preprocessed(unit.text, ""), std::vector<std::string>{"named"});
}

TEST_F(Includes, PastTheLimitsAreRefusedByName) {
  for (int level = 0; level < 250; ++level) {
    headers.write(fmt::format("deep{}.h", level),
                  fmt::format("#include \"deep{}.h\"\n", level + 1));
  }
  const auto deep = capture_unit("#include \"deep0.h\"\n", search_path());
  EXPECT_EQ(deep.error().code, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_NE(deep.error().message.find("nested more than 200 deep"), std::string::npos);

  for (int level = 0; level < 40; ++level) {
    headers.write(fmt::format("wide{}.h", level),
                  fmt::format("#include \"wide{0}.h\"\n#include \"wide{0}.h\"\n", level + 1) +
                      std::string(10000, ' '));
  }
  const auto wide = capture_unit("#include \"wide0.h\"\n", search_path());
  EXPECT_NE(wide.error().message.find("larger than 64 MiB"), std::string::npos);
}

}  // namespace
}  // namespace surefoot::testing
