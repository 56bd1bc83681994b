#include "source/macro_uses.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace surefoot {
namespace {

std::map<std::string, MacroUse> uses_in(const SourceUnit& unit) {
  ExternalMacros found = external_macros(unit);
  EXPECT_EQ(found.unanswerable, std::nullopt) << unit.text;
  return std::move(found.uses);
}

std::optional<std::string> unanswerable_in(const SourceUnit& unit) {
  return external_macros(unit).unanswerable;
}

/// A unit that goes on with `text`, where JOIN pastes its arguments once they are expanded.
SourceUnit joining(const std::string& text) {
  return {"#define CAT(a, b) a##b\n#define JOIN(a, b) CAT(a, b)\n" + text};
}

/// Defines the macros M0, M1 and so on, each in one of two ways.
std::string macros_in_doubt(unsigned count) {
  std::string text;
  for (unsigned at = 0; at < count; ++at)
    text += fmt::format("#if C{0}\n#define M{0} a\n#else\n#define M{0} b\n#endif\n", at);
  return text;
}

TEST(ExternalMacros, AreThoseThatTheCompilerMayDecide) {
  const SourceUnit unit{
      "#define OWN (INNER + 1)\n#if defined(A) && OWN > B && __has_builtin(x) && OPTION\n"
      "#define LATE\n#endif\n#ifndef LATE\n#ifdef TILE\n#ifndef M_PI\n#ifdef __has_include\n"
      "__kernel __attribute__((x)) f(__global cl_float* a) { TILE, M_PI, __X__, __LINE__; }\n"
      "#pragma OPENCL EXTENSION cl_khr_y : enable\n// __Z__",
      "-D OPTION=VIA_OPTION"};
  using enum MacroUse;
  const std::map<std::string, MacroUse> expected{{"A", presence},
                                                 {"B", value_in_tests},
                                                 {"INNER", value_in_tests},
                                                 {"LATE", presence},
                                                 {"M_PI", presence},
                                                 {"TILE", value_in_code},
                                                 {"__X__", value_in_code},
                                                 {"__has_builtin(x)", presence},
                                                 {"VIA_OPTION", value_in_tests}};
  EXPECT_EQ(external_macros(unit).uses, expected);
}

TEST(ExternalMacros, IncludeThoseThatAConditionPastesTogether) {
  const auto uses =
      uses_in({"#define HAS(x) defined(cl_khr_##x)\n#define OF(x) __##x##__\n#if HAS(fp16) "
               "&& OF(V) > 1\n#endif"});
  EXPECT_EQ(uses.at("cl_khr_fp16"), MacroUse::presence);
  EXPECT_EQ(uses.at("__V__"), MacroUse::value_in_tests);
}

TEST(ExternalMacros, IncludeThoseThatCodePastesTogether) {
  const auto uses = uses_in(
      {"#define CAT(a, b) a##b\n#define OF(x) __clang_##x##__\n#define OLD (OF(major) < 18)\n"
       "int a = OLD, b = CAT(__gfx_,\n model__), CAT(my_, name);"});
  const std::map<std::string, MacroUse> expected{{"__clang_major__", MacroUse::value_in_code},
                                                 {"__gfx_model__", MacroUse::value_in_code}};
  EXPECT_EQ(uses, expected);
  EXPECT_TRUE(
      uses_in({"#define CAT(a, b) a##b\nint a = CAT(cl_khr, _fp16);"}).contains("cl_khr_fp16"));
}

TEST(ExternalMacros, AQueryIsUnanswerableInCodeAndThroughAMacro) {
  EXPECT_EQ(unanswerable_in({"#define HAS(x) __has_builtin(x)\n#if HAS(y)\n#endif"}),
            "__has_builtin");
  EXPECT_EQ(unanswerable_in({"int a = __has_feature(x);"}), "__has_feature");
  EXPECT_EQ(unanswerable_in({"#ifndef __has_builtin\n#define __has_builtin(x) 0\n#endif\n"
                             "#if defined(__has_builtin) && __has_builtin(y)\n#endif"}),
            std::nullopt);
}

TEST(ExternalMacros, IncludeWhatEachDefinitionThatMayBeInForcePastes) {
  const auto uses = uses_in(joining(
      "#define PART never__\n#undef PART\n#define PART major__\n#if A\n#define PART lost__\n"
      "#define PART minor__\n#endif\n#ifdef B\n#define START __clang_\n#else\n"
      "#define START __gfx_\n#endif\nint a = JOIN(START, PART);\n#define PART late__\n"));
  for (const char* name : {"__clang_major__", "__clang_minor__", "__gfx_major__", "__gfx_minor__"})
    EXPECT_TRUE(uses.contains(name)) << name;
  for (const char* name : {"__clang_never__", "__clang_lost__", "__clang_late__"})
    EXPECT_FALSE(uses.contains(name)) << name;
}

TEST(ExternalMacros, IncludeWhatIsPastedHoweverTheMacroIsReached) {
  for (const char* text :
       {"#if A\n#define x__ y__\n#endif\nJOIN(__, x__)",
        "#define APPLY(f, a, b) f(a, b)\n#if A\n#define DO APPLY\n#endif\nDO(CAT, __, x__)",
        "#define PICK(a) CAT\nPICK(1)\n(__, x__)", "#define GET_A(a) __##a##__\nCAT(GET_, A)(x)",
        "#pragma unroll CAT(__, x__)", "#define OPT(a, ...) a##__VA_OPT__(x__)\nOPT(__, 1)",
        "#define X x__\n#pragma push_macro(\"X\")\n#undef X\n#pragma pop_macro(\"X\")\nJOIN(__, X)",
        ("#if A\n#define TWO(a, b) a##b\n#else\n#define TWO(a) a\n#endif\n#if A\nTWO(__, "
         "x__)\n#endif"),
        "CAT(__, x__)(int a\n#if A\n, int b\n#endif\n)",
        "#define LOG(format, ...) printf(format, ##__VA_ARGS__)\nLOG(a); LOG(a, CAT(__, x__))",
        "#if A\nvoid f(int a,\n#else\nvoid f(long a,\n#endif\nint b) { CAT(__, x__); }",
        "#if A\n#define X x__\n#else\n#define X y__\n#endif\n#if JOIN(__, X)\n#endif"}) {
    EXPECT_TRUE(uses_in(joining(text)).contains("__x__")) << text;
  }
}

TEST(ExternalMacros, APasteThatCannotBeFollowedIsUnanswerable) {
  std::string nested = "__";
  for (unsigned at = 0; at < 9; ++at) nested = fmt::format("JOIN({}, M{})", nested, at);
  std::string doubled = "1";
  for (unsigned at = 0; at < 40; ++at) doubled = fmt::format("TWICE({})", doubled);
  for (const std::string& text :
       {macros_in_doubt(9) + nested, macros_in_doubt(9) + "#if " + nested + "\n#endif",
        "#define TWICE(a) a a\nJOIN(__, " + doubled + ")",
        std::string("JOIN(\n#if A\n__a\n#else\n__b\n#endif\n, __)")}) {
    EXPECT_EQ(unanswerable_in(joining(text)), "JOIN") << text;
  }
  EXPECT_EQ(unanswerable_in(joining("#define OPEN CAT(\nOPEN __, x__)")), "OPEN");
}

TEST(ExternalMacros, APasteIsFollowedPastAnEmptyArgumentThatIsDoubledOften) {
  std::string emptied = "NONE(" + std::string(2000, ';') + ") ";
  for (unsigned at = 0; at < 40; ++at) emptied = fmt::format("TWICE({})", emptied);
  const SourceUnit unit =
      joining("#define TWICE(a) a a\n#define NONE(a)\nJOIN(__, " + emptied + "x__)");
  EXPECT_TRUE(uses_in(unit).contains("__x__"));
}

TEST(ExternalMacros, DoubtsThatCannotMakeAPredefinedNameDoNoHarm) {
  std::string all;
  for (unsigned at = 0; at < 30; ++at) all += fmt::format(" M{}", at);
  for (const std::string& text :
       {"JOIN(c, _ C " + all + ")", "#define BODY(a) a##_##1" + all + "\nBODY(name)",
        "#define LOG(a, ...) a##_log(0 __VA_OPT__(,) __VA_ARGS__)\nLOG(name, " + all + ")",
        std::string("JOIN(name, _f)(__global int* a\n#if A\n, int b\n#endif\n)")}) {
    EXPECT_EQ(unanswerable_in(joining(macros_in_doubt(30) + text)), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace surefoot
