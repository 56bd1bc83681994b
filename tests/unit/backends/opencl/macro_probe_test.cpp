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

}  // namespace
}  // namespace surefoot::testing
