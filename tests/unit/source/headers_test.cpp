#include "source/headers.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <random>

#include "preprocessor.hpp"
#include "source/macro_uses.hpp"

namespace surefoot::testing {
namespace {

class Includes : public ::testing::Test {
 protected:
  [[nodiscard]] std::string search_path() const { return "-I '" + headers.path() + "' "; }

  /// The captured unit must mean, without the headers, what the original means with them.
  void expect_same_meaning(const std::string& text, const std::string& defines = "") {
    const SourceUnit unit = must(capture_unit(text, search_path() + defines));
    EXPECT_EQ(preprocessed(unit.text, defines), preprocessed(text, search_path() + defines))
        << unit.text;
  }

  /// The same on compilers that predefine each of these. Gives the captured text.
  std::string expect_same_meaning_with(const std::string& text, const std::string& defines,
                                       std::initializer_list<std::string> predefined) {
    const SourceUnit unit = must(capture_unit(text, search_path() + defines));
    for (const std::string& own : predefined) {
      EXPECT_EQ(preprocessed(unit.text, own + " " + defines),
                preprocessed(text, own + " " + search_path() + defines))
          << own << "\n"
          << unit.text.substr(0, 10000);
    }
    return unit.text;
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

/// Ways to keep a header's {1} from being read twice, with the macro G{0}.
constexpr std::string_view guard_styles[] = {
    "#ifndef G{0}\n#define G{0}\n{1}#endif\n",
    "/* A licence. */\n#pragma other\n#ifndef G{0}\n#define G{0}\n{1}#endif\nafter{0}\n",
    "#ifdef G{0}\n#else\n#define G{0} 1\n{1}#endif\n",
    "#if G{0} != 1\n#undef G{0}\n#define G{0} 1\n{1}#endif\n",
    "#if !defined(G{0}) && !defined(SKIP{0})\n#define G{0}\n{1}#endif",
    "#ifndef __G{0}_H__\r\n#define __G{0}_H__\r\n{1}#endif\r\n",
    "// First.\n#pragma once\n{1}",
    "_Pragma(\"once\")\n{1}",
};

TEST_F(Includes, TextGrowsNoFasterThanTheHeadersWithAnyGuard) {
  constexpr std::string_view include_styles[] = {
      "#include \"{0}.h\"\n",
      "#ifndef G{0}\n#include \"{0}.h\"\n#endif\n",
      "#ifndef WITHOUT_{0}\n#include \"{0}.h\"\n#endif\n",
      "#if __STDC_VERSION__ > 1\n#include \"{0}.h\"\n#endif\n",
  };
  for (const std::string_view guard : guard_styles) {
    for (const std::string_view style : include_styles) {
      SCOPED_TRACE(fmt::format("{}{}", guard, style));
      std::string includes;
      std::size_t bytes = 0;
      for (int number = 0; number < 30; ++number) {
        const std::string body = fmt::format("{}x{} __LINE__{:4000}\n", includes, number, "");
        const std::string text = fmt::format(fmt::runtime(guard), number, body);
        headers.write(fmt::format("{}.h", number), text);
        bytes += text.size();
        includes.insert(0, fmt::format(fmt::runtime(style), number));
      }
      const std::string top = fmt::format(fmt::runtime(style), 29);
      EXPECT_LT(expect_same_meaning_with(top, "", {""}).size(), 3 * bytes);
    }
  }
}

TEST_F(Includes, RandomTreesKeepTheirMeaningOnEveryCompiler) {
  constexpr unsigned count = 5;
  const auto range = split(os::environment("SUREFOOT_TEST_SEEDS").value_or("0,40"), ',');
  const std::size_t first = std::stoul(range.at(0));
  for (std::size_t seed = first; seed < first + std::stoul(range.at(1)); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](std::initializer_list<const char*> choices) {
      return fmt::format(fmt::runtime(choices.begin()[random() % choices.size()]),
                         random() % count);
    };
    // A header includes only those with higher numbers, so any may lack a guard.
    const std::function<std::string(unsigned, int)> body = [&](unsigned lowest, int depth) {
      std::string text;
      for (int line = 0; line < 3; ++line) {
        const std::size_t target = lowest + random() % (count + 1 - lowest);
        const std::size_t kind = random() % (depth == 0 ? 4 : 6);
        if (kind == 0) {
          text +=
              pick({"#define M\n", "#undef M\n", "#undef G{}\n", "#undef G{0}\n#define G{0} 1\n",
                    "#undef NAME\n#define NAME {}\n", "/* a\n comment */ "});
        } else if (kind == 1) {
          text += fmt::format("#include \"{}.h\"\n", target);
        } else if (kind == 2) {
          text += "#include LEAF(NAME)\n";
        } else if (kind == 3) {
          text += fmt::format("at{} __LINE__\n", lowest);
        } else {
          const auto test = [&] {
            return pick({"defined M", "!defined(G{})", "__V__ > 1", "defined __V__ && OPTION",
                         "NAME == {}", "defined VENDOR || defined M", "0"});
          };
          text += "#if " + test() + "\n";
          text += body(lowest, depth - 1);
          if (random() % 3 == 0) text += "#elif " + test() + "\n" + "elif __LINE__\n";
          if (random() % 2 == 0) text += "#else\n" + body(lowest, depth - 1);
          text += "#endif\n";
        }
      }
      return text + "__LINE__\n";
    };
    for (unsigned own = 0; own < count; ++own) {
      const std::size_t style = random() % (std::size(guard_styles) + 1);
      const std::string text = body(own + 1, 1);
      headers.write(fmt::format("sub/{}.h", own),
                    style == std::size(guard_styles)
                        ? text
                        : fmt::format(fmt::runtime(guard_styles[style]), own, text));
      headers.write(fmt::format("sub/leaf/{}.h", own), fmt::format("leaf{}\n", own));
    }
    headers.write(fmt::format("sub/{}.h", count), "last\n");
    headers.write("sub/top.h", body(0, 2));
    expect_same_meaning_with(
        "#define QUOTE(x) #x\n#define PATH(x) QUOTE(x)\n#define LEAF(n) PATH(leaf/n.h)\n"
        "#include \"sub/top.h\"\n__LINE__\n",
        fmt::format("-DNAME=0 -DOPTION={}", seed % 2),
        {"", "-D__V__=2 -DG1=1", "-D__V__=1 -DVENDOR"});
  }
}

TEST_F(Includes, AHeaderThatAMacroChoosesIsSoughtBesideItsIncluder) {
  headers.write(
      "model/select.h",
      "#ifdef __V__\n#define TABLE \"other.h\"\n#elif !defined TABLE\n#define TABLE \"table.h\"\n"
      "#endif\n#include TABLE\n__LINE__\n");
  headers.write("model/table.h", "beside");
  headers.write("model/other.h", "other");
  headers.write("table.h", "wrong");
  const std::string text =
      expect_same_meaning_with("#include \"model/select.h\"\n", "", {"", "-D__V__"});
  EXPECT_EQ(text.find("#include"), std::string::npos);
}

TEST_F(Includes, OneThatASharedGuardSkippedIsPastedAgain) {
  headers.write("fast.h", "#ifndef MATHS\n#define MATHS\n#endif\n");
  headers.write("exact.h", "#ifndef MATHS\n#define MATHS\n#include \"config.h\"\n#endif\n");
  headers.write("config.h", "#ifndef CONFIG\n#define CONFIG\nconfig\n#endif\n");
  expect_same_meaning_with(
      "#ifndef EXACT\n#include \"fast.h\"\n#endif\n#include \"exact.h\"\n#include \"config.h\"\n",
      "", {"", "-DEXACT"});
}

TEST_F(Includes, NextAndRecursiveOnesAreFollowed) {
  headers.write("a.h", "first\n#include_next <a.h>\n");
  headers.write("later/a.h",
                "#if !defined A\n#define A\n#include \"a.h\"\nouter\n#else\ninner\n#endif\n");
  const std::string text = "#include <a.h>\n";
  const std::string options = search_path() + "-I '" + headers.path() + "/later'";
  EXPECT_EQ(preprocessed(must(capture_unit(text, options)).text, ""), preprocessed(text, options));
}

TEST_F(Includes, ThatOnlyTheCompilerCanCountAreLeftToIt) {
  headers.write("a.h", "a\n#if __COUNTER__ < 3\n#include \"a.h\"\n#endif\n");
  const std::string text = "#include \"a.h\"\n";
  const SourceUnit unit = must(capture_unit(text, search_path()));
  EXPECT_EQ(preprocessed(unit.text, search_path()), preprocessed(text, search_path()));
  EXPECT_EQ(unit.text, text + std::string(unpasted_mark));
  EXPECT_EQ(external_macros(unit).unanswerable, "#include");
}

TEST_F(Includes, ThatAreOnceInAHiddenWayAreLeftToTheCompilerOrRefused) {
  headers.write("plain.h", "plain\n");
  std::filesystem::create_symlink("plain.h", headers.path() + "/link.h");
  std::vector<std::string> texts{"#include \"plain.h\"\n#import \"plain.h\"\n",
                                 "#import \"plain.h\"\n#include \"link.h\"\n"};
  for (const char* once : {"ONCE\n", "DO(\nonce); a", "_Pragma(\"once\") a", "STRING(\"once\")"}) {
    const std::string name = fmt::format("{}.h", texts.size());
    headers.write(name, std::string(once) + "\nb\n");
    texts.push_back(fmt::format(
        "#define DO(x) _Pragma(#x)\n#define STRING(x) _Pragma(x)\n#define ONCE DO(once)\n"
        "#define NAME \"{}\"\n#include NAME\n#include NAME\n",
        name));
  }
  for (const std::string& text : texts) {
    const SourceUnit unit = must(capture_unit(text, search_path()));
    EXPECT_EQ(preprocessed(unit.text, search_path()), preprocessed(text, search_path())) << text;
    const auto file = capture_file("main.cl", "", text, search_path(), {});
    ASSERT_FALSE(file) << text;
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "needs a guard", file.error().message);
  }
}

TEST_F(Includes, AreStillPastedWhereNoHiddenPragmaReachesThem) {
  headers.write("once.h", "ONCE\nonce\n");
  headers.write("imported.h", "imported\n");
  headers.write("list.h", "_Pragma(\"unroll\")\nswitch (once)\n#include \"guarded.h\"\n");
  headers.write("guarded.h", "#ifndef G\n#define G\n#include \"list.h\"\nRESTORE\n#endif\n");
  const SourceUnit unit = must(capture_unit(
      "#define ONCE _Pragma(\"once\")\n#define RESTORE _Pragma(\"pop_macro(\\\"min\\\")\")\n"
      "#ifdef __OBJC__\n#import <Foundation.h>\n#endif\n#import \"imported.h\"\n"
      "#include \"once.h\"\n#include \"list.h\"\n#include \"list.h\"\n",
      search_path()));
  const auto words = preprocessed(unit.text, "");
  EXPECT_EQ(std::ranges::count(words, "switch"), 3);
  EXPECT_EQ(std::ranges::count(words, "imported"), 1);
}

TEST_F(Includes, AreStillPastedBesideOtherPragmasAndPops) {
  headers.write("list.h", "X(once) CHECK(\"only once\")\n");
  headers.write("guarded.h", "ONCE\n#ifndef G\n#define G\nall of a guarded header\n#endif\n");
  const std::string text =
      "#define QUOTE(x) #x\n#define STRING(x) QUOTE(x)\n#define ONCE _Pragma(\"once\")\n"
      "#define POP(NAME) _Pragma(STRING(pop_macro(#NAME)))\n#define NAME \"list.h\"\n"
      "#define X(name) _Pragma(\"unroll\") name\n#define CHECK(text) X(text)\nPOP(min)\n"
      "#include STRING(list.h)\n#include NAME\n"
      "#ifdef __OBJC__\n#import \"guarded.h\"\n#else\n#include \"guarded.h\"\n#endif\n";
  expect_same_meaning(text);
}

TEST_F(Includes, MayBeChosenByTheirLevel) {
  headers.write("a.h", "#if __INCLUDE_LEVEL__ < 3\n#include \"a.h\"\n#else\nlast\n#endif\na\n");
  expect_same_meaning("#if __INCLUDE_LEVEL__ < 3\n#include \"a.h\"\n#endif\n");
}

TEST_F(Includes, KnowTheirLevel) {
  headers.write("a.h",
                "a LEVEL __LINE__\n#if __INCLUDE_LEVEL__ == 1\n#include \"b.h\"\n#endif\nLEVEL\n");
  headers.write("b.h", "b LEVEL \"__INCLUDE_LEVEL__\"\n");
  expect_same_meaning(
      "#define LEVEL __INCLUDE_LEVEL__\nLEVEL __LINE__\n#include \"a.h\"\nLEVEL __LINE__\n");
}

TEST_F(Includes, ComeAgainOnceAMacroHasPoppedTheirGuard) {
  headers.write("a.h", "#ifndef A\n#define A\na\n#else\nb\n#endif\n");
  expect_same_meaning(
      "#define DO(x) _Pragma(#x)\nDO(push_macro(\"A\"))\n#include \"a.h\"\n"
      "DO(pop_macro(\"A\"))\n#include \"a.h\"\n#include \"a.h\"\n");
}

TEST_F(Includes, ThatAPoppedMacroNamesAreLeftToTheCompiler) {
  headers.write("a.h", "a\n");
  headers.write("b.h", "b\n");
  const std::string text =
      "#define QUOTE(x) #x\n#define DO(x) _Pragma(QUOTE(x))\n#define POP(x) DO(pop_macro(#x))\n"
      "#define H \"a.h\"\n#pragma push_macro(\"H\")\n#undef H\n#define H \"b.h\"\nPOP(H)\n#include "
      "H\n";
  const SourceUnit unit = must(capture_unit(text, search_path()));
  EXPECT_EQ(preprocessed(unit.text, search_path()), std::vector<std::string>{"a"});
}

TEST_F(Includes, OnceHoldsThroughAHardLink) {
  headers.write("a.h", "#pragma once\na\n");
  std::filesystem::create_hard_link(headers.path() + "/a.h", headers.path() + "/b.h");
  expect_same_meaning("#include \"a.h\"\n#include \"b.h\"\n");
}

TEST_F(Includes, AWrongAssumptionAboutTheCompilerIsAnErrorAndNoOtherProgram) {
  std::string includes;
  for (int number = 0; number < 30; ++number) {
    headers.write(fmt::format("{}.h", number),
                  fmt::format("#ifndef G{0}\n#define G{0}\n{1}x{0}\n#endif\n", number, includes));
    includes.insert(0, fmt::format("#include \"{}.h\"\n", number));
  }
  const std::string text = expect_same_meaning_with(includes, "", {""});
  EXPECT_EQ(try_preprocess(text, "-DG29"), std::vector<std::string>{"failed"});
}

TEST_F(Includes, ANulInOneDoesNotEndTheSource) {
  using namespace std::string_literals;
  headers.write("a.h", "a\0b\n\0"s);
  const std::string text = expect_same_meaning_with("#include \"a.h\"\nafter\n", "", {""});
  EXPECT_EQ(text.find('\0'), std::string::npos);
}

TEST_F(Includes, ThatCannotBeReadFailOnlyWhereTheyAreReached) {
  headers.write("wide.h", "\xff\xfe");
  std::filesystem::create_symlink("/dev/null", headers.path() + "/device.h");
  for (const auto& [name, cause] : {std::pair{"wide.h", "UTF-16"}, {"device.h", "regular file"}}) {
    const std::string text = expect_same_meaning_with(
        fmt::format("#ifdef __HOST__\n#include <{}>\n#endif\nafter\n", name), "", {""});
    EXPECT_EQ(try_preprocess(text, "-D__HOST__"), std::vector<std::string>{"failed"});
    EXPECT_NE(text.find(cause), std::string::npos) << text;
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
