#include "backends/opencl/macro_probe.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include "fixtures/backends.hpp"

namespace surefoot::testing {
namespace {

class MacrosOfPocl : public ::testing::Test {
 protected:
  /// As "name=value", "name" or "!name".
  std::vector<std::string> answers_for(const ProgramSource& source) {
    const Build build{ProgramId{1}, std::make_shared<ProgramSource>(source)};
    const auto report = must(run(*backend_, build, generous_deadline())).build;
    EXPECT_EQ(report->log, "");
    EXPECT_EQ(report->kernels.size(), 1);
    std::vector<std::string> answers;
    for (const auto& [name, switches, defined, value] : report->macros) {
      answers.push_back((defined ? "" : "!") + name + (value ? "=" + *value : ""));
    }
    std::ranges::sort(answers);
    return answers;
  }

  std::unique_ptr<Backend> backend_ = open_driver("libpocl.so.2");
};

TEST_F(MacrosOfPocl, ComeWithTheBuildAndLeaveNoTrace) {
  const SourceUnit tests{
      "#if POCL_DEVICE_ADDRESS_BITS && defined __clang__ && !defined __NV_CL_C_VERSION\n#endif\n"
      "#if __has_builtin(__builtin_expect) && !__has_builtin(none) && defined "
      "cl_khr_fp16\n#endif\n",
      "-Werror"};
  const SourceUnit uses{
      "#ifndef max\n#endif\nkernel void k(global int* a) { *a = max(*a, (__INT8_TYPE__)1); }",
      "-w"};
  const std::vector<std::string> expected{"!__NV_CL_C_VERSION",
                                          "!__has_builtin(none)",
                                          "!cl_khr_fp16",
                                          "POCL_DEVICE_ADDRESS_BITS=64",
                                          "__INT8_TYPE__=signed char",
                                          "__clang__",
                                          "__has_builtin(__builtin_expect)",
                                          "max=max"};
  EXPECT_EQ(answers_for({BuildGoal::link, {tests, uses}}), expected);
}

TEST_F(MacrosOfPocl, AValueThatNoNameCanSpellDoesNotFailTheBuild) {
  const std::vector<std::string> expected{"!ABSENT", "__FLT_MIN_EXP__=(-125)"};
  EXPECT_EQ(
      answers_for({.units = {{"#if __FLT_MIN_EXP__ < ABSENT\nkernel void k(int a) {}\n#endif"}}}),
      expected);
}

TEST(MacroProbe, AnAnswerThatIsMissingIsNeitherMadeUpNorAskedForAgain) {
  const driver::MacroProbe probe({"#if A && B\n#endif"}, 0);
  int builds = 0;
  const auto answers_from = [&](const std::string& log) {
    driver::MacroProbe::LoggedAnswers logged;
    const auto build = [&](const SourceUnit&) { return ++builds, log; };
    BuildReport first;
    BuildReport second;
    probe.complete(first, build, logged);
    probe.complete(second, build, logged);
    return second.macros;
  };
  EXPECT_TRUE(answers_from("build failed").empty());
  const auto answers = answers_from("<surefoot has 0>\nerror: bad pragma\n<surefoot end>");
  ASSERT_EQ(answers.size(), 2);
  EXPECT_TRUE(answers[0].defined && !answers[0].value && !answers[1].defined);
  EXPECT_EQ(builds, 2);
}

TEST(MacroProbe, LeavesNoLineInTheLog) {
  BuildReport report{.log = "Kernel surefoot_macros_0 is scalar\nKernel k is wide\n",
                     .kernels = {{"surefoot_macros_0", "", {{"surefoot_end"}}}, {"k"}}};
  EXPECT_TRUE(driver::MacroProbe::did_not_disturb(report));
  driver::MacroProbe::LoggedAnswers logged;
  driver::MacroProbe({"#ifdef A\n#endif"}, 0).complete(report, nullptr, logged);
  EXPECT_EQ(report.log, "Kernel k is wide\n");
}

TEST(MacroProbe, IsSuspectedOfAnyFailureThatTheSourceDoesNotExplain) {
  const auto did_not_disturb = [](int status, const char* log) {
    return driver::MacroProbe::did_not_disturb({status, log});
  };
  EXPECT_TRUE(did_not_disturb(CL_BUILD_PROGRAM_FAILURE, "<source>:2:1: error: no such name"));
  EXPECT_FALSE(did_not_disturb(CL_BUILD_PROGRAM_FAILURE, "<source>:2:1: warning: x\nfatal error"));
  EXPECT_FALSE(did_not_disturb(CL_BUILD_PROGRAM_FAILURE,
                               "surefoot_macros:5:1: error: x\n<source>:2:1: error: y"));
  EXPECT_FALSE(did_not_disturb(CL_SUCCESS, "surefoot_macros:5:1: warning: unused parameter"));
}

}  // namespace
}  // namespace surefoot::testing
