#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "compiler/builtins/print_buffer.hpp"
#include "unit/compiler/builtins/program.hpp"

namespace surefoot::testing {
namespace {

struct Line {
  const char* arguments;
  const char* text;
  int status = 0;
};

void check(const std::vector<Line>& lines) {
  std::string source = "kernel void run(global int* status) {\n";
  std::string expected;
  std::vector<int> expected_status;
  for (const Line& line : lines) {
    source += std::string("*status++ = printf(") + line.arguments + "); printf(\"\\n\");\n";
    expected += std::string(line.text) + "\n";
    expected_status.push_back(line.status);
  }
  for (const Target target : all_targets) {
    std::vector<int> status(lines.size(), 7);
    EXPECT_EQ(launch(target, "#pragma clang diagnostic ignored \"-Weverything\"\n" + source + "}",
                     {status}, 1),
              expected);
    EXPECT_EQ(status, expected_status);
  }
}

TEST(Printf, FormatsScalarsAsCDoes) {
  check({
      {R"("100%% plain")", "100% plain"},
      {R"("%d|%5i|%-5d|%05d|%+d|% d|%.3d", -1, 2, 3, 4, 5, 6, 7)",
       "-1|    2|3    |00004|+5| 6|007"},
      {R"("%u %o %#x %X", -1, 8, 255, 255)", "4294967295 10 0xff FF"},
      {R"("%hhd %hu %ld %lu", 255, -1, LONG_MIN, ULONG_MAX)",
       "-1 65535 -9223372036854775808 18446744073709551615"},
      {R"("%f %.2e %G %8.3f %a", 1.5f, 1234.5, 1e-10, -2.0f, 0.5)",
       "1.500000 1.23e+03 1E-10   -2.000 0x1p-1"},
      {R"("%f %F", INFINITY, NAN)", "inf NAN"},
      {R"("%c%3c %s|%.2s|%-4s|", 'a', 'b', "text", "text", "t")", "a  b text|te|t   |"},
      {R"("%*d|%.*f|%zu", -3, 1, 1, 2.25, sizeof(int4))", "1  |2.2|16"},
      {R"("%p", (global void*)0x1230)", "0x1230"},
  });
}

TEST(Printf, SeparatesTheComponentsOfVectors) {
  check({
      {R"("%2.2v4hlf", (float4)(1, 2, 3, 4))", "1.00,2.00,3.00,4.00"},
      {R"("%#v4hhx", (uchar4)(0xFA, 0xFB, 0xFC, 0xFD))", "0xfa,0xfb,0xfc,0xfd"},
      {R"("%v3hd %d", (short3)(-1, 2, -3), 4)", "-1,2,-3 4"},
      {R"("%v2lg %v2ld", (double2)(0.5, 2), (long2)(LONG_MIN, 1))", "0.5,2 -9223372036854775808,1"},
      {R"("%v16hlu", (uint16)7)", "7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7"},
  });
}

TEST(Printf, ShowsASpecificationThatItCannotFollow) {
  check({
      {R"("%d and %d", 1)", "1 and %d", -1},
      {R"("%s %f %d", 1, 2, 3)", "%s %f 3", -1},
      {R"("%v4hld", (int2)1)", "%v4hld", -1},
      {R"("%n %", status)", "%n %", -1},
      {R"("%99999999999d", 1)", "", -1},
  });
}

TEST(Printf, KeepsEachCallWholeAmongThreadsAndLanes) {
  const std::string source = R"(
    kernel void run(global int* unused) {
      int i = get_global_id(0);
      if (i % 3 != 0) printf("%05d is %s\n", i, i % 2 ? "odd" : "even");
    })";
  for (const Target target : engines) {
    std::vector<int> unused(1);
    std::istringstream printed(launch(target, source, {unused}, 6000));
    std::vector<std::string> lines, expected;
    for (std::string line; std::getline(printed, line);) lines.push_back(line);
    std::ranges::sort(lines);
    for (int i = 0; i < 6000; ++i) {
      if (i % 3 != 0)
        expected.push_back(fmt::format("{:05} is {}", i, i % 2 != 0 ? "odd" : "even"));
    }
    EXPECT_TRUE(lines == expected) << lines.size() << " lines on " << name_of(target);
  }
}

TEST(Printf, RefusesCallsOnceItsBufferIsFull) {
  const std::string source = R"(
    kernel void run(global int* status) { status[get_global_id(0)] = printf("%8388608d", 1); })";
  for (int repeat = 0; repeat < 2; ++repeat) {
    std::vector<int> status(20);
    EXPECT_EQ(launch(Target::engine, source, {status}, status.size()).size(),
              builtins::printf_capacity);
    EXPECT_EQ(std::ranges::count(status, 0), 16);
    EXPECT_EQ(std::ranges::count(status, -1), 4);
  }
}

}  // namespace
}  // namespace surefoot::testing
