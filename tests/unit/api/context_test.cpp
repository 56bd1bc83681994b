#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "unit/api/support.hpp"

namespace surefoot::testing {
namespace {

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(Contexts, LinkingStartsNothingAndDisablingOpensNoDriver) {
  const Scratch folder;
  const std::string loads = folder.path() + "/loads";
  use_test_driver("log " + loads);
  EXPECT_EQ(thread_count(), 1);
  std::ifstream mappings("/proc/self/maps");  // A worker would share memory with us.
  for (std::string line; std::getline(mappings, line);) {
    EXPECT_EQ(line.find("memfd:surefoot"), std::string::npos);
  }

  setenv("SUREFOOT_DEVICE", "gpu", 1);
  disable_drivers();
  EXPECT_EQ(devices().size(), 1);
  EXPECT_TRUE(Context().device().is_engine);
  EXPECT_REFUSED(Context("gpu"), "with drivers disabled");
  EXPECT_FALSE(std::filesystem::exists(loads));
}

TEST(Contexts, StartOnTheBestDeviceOrOnTheOneChosen) {
  use_test_driver("devices 2; units 7");
  const std::vector<Device> all = devices();
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all[0].type, DeviceType::gpu);
  EXPECT_EQ(all[0].compute_units, 7);
  EXPECT_EQ(all[0].platform, "Test Platform");
  EXPECT_EQ(all[2].id, "cpu");
  EXPECT_EQ(Context().device().id, all[0].id);
  EXPECT_EQ(Context(all[1]).device().id, all[1].id);
  setenv("SUREFOOT_DEVICE", "cpu", 1);
  EXPECT_EQ(Context().device().id, "cpu");
  EXPECT_EQ(Context("gpu").device().id, all[0].id);
  EXPECT_REFUSED(Context("voodoo"), "no working device matches 'voodoo'");
  setenv("SUREFOOT_THREADS", "many", 1);
  EXPECT_REFUSED(Context(), "SUREFOOT_THREADS");
}

TEST(Contexts, SkipDevicesThatMissARequirement) {
  use_test_driver("wrong doubles");
  set_log_level(LogLevel::off);
  const Context gpu;
  ASSERT_EQ(gpu.device().type, DeviceType::gpu);
  EXPECT_REFUSED(gpu.build("", {.precision = Precision::float64}), "has no doubles");
  EXPECT_TRUE(Context({.doubles = true}).device().is_engine);
  EXPECT_REFUSED(Context("gpu", {.doubles = true}), "Test GPU lacks doubles");
  EXPECT_REFUSED(Context({.extensions = {"cl_magic"}}), "lacks cl_magic");
  EXPECT_REFUSED(Context({.group_size = 1 << 20}), "lacks 1048576 items in a group");
}

TEST(Contexts, ADriverThatCrashesOnLoadIsNamedOnceInTheLog) {
  use_test_driver("crash load");
  std::vector<std::string> lines;
  set_log_handler([&](LogLevel, std::string_view line) { lines.emplace_back(line); });
  EXPECT_TRUE(Context().device().is_engine);
  EXPECT_TRUE(Context().device().is_engine);
  set_log_handler(nullptr);
  ASSERT_EQ(lines.size(), 1);
  EXPECT_HOLDS(lines[0], "libsurefoot-test-driver.so");
}

TEST(Contexts, ReportAFailoverAndLoseNothing) {
  use_test_driver("crash launch 3 after");
  set_log_level(LogLevel::off);
  const Context context;
  auto count = context.buffer<int>(1);
  std::vector<Failover> seen;
  context.on_failover([&](const Failover& failover) {
    seen.push_back(failover);
    EXPECT_EQ(count.read()[0], 5) << "a callback may use the context";
  });
  const Kernel add = context.build("kernel void add(global int* x) { ++x[0]; }")["add"];
  for (int turn = 0; turn < 5; ++turn) add(Range{1}, count);
  EXPECT_EQ(count.read()[0], 5);
  ASSERT_EQ(seen.size(), 1);
  EXPECT_EQ(seen[0].from.name, "Test GPU");
  EXPECT_TRUE(seen[0].to.is_engine);
  EXPECT_HOLDS(seen[0].reason, "SIGSEGV");
  EXPECT_EQ(context.device().id, "cpu");
}

TEST(Contexts, AForkedChildMakesItsOwn) {
  const auto inherited = Context("cpu").buffer({1});
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = error_of([&] { (void)inherited.read(); }).fault() == Fault::caller;
    _exit(refused && Context("cpu").buffer({2}).read()[0] == 2 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(inherited.read()[0], 1);
}

}  // namespace
}  // namespace surefoot::testing
