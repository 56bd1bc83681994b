// The backend on the test driver, when that answers as other vendors' drivers do.

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <numeric>

#include "fixtures/backends.hpp"

namespace surefoot::testing {
namespace {

constexpr ProgramId marking{1};
constexpr BufferId marked{1};

/// Has a buffer and a kernel, `mark`, that sets its first element.
class VendorMock {
 public:
  explicit VendorMock(const std::string& plan, std::uint64_t size = sizeof(int)) {
    os::set_environment("SUREFOOT_TEST_FAULT", plan);
    backend_ = open_driver(test_driver_path());
    os::set_environment("SUREFOOT_TEST_FAULT", {});
    must(run(Build{marking, source_of("kernel void mark(global int* a) { *a = 7; }")}));
    must(run(Allocate{marked, size}));
  }

  Result<Completion> run(const Command& command, const Submission& how = {}) {
    backend_->submit(command, how);
    auto completion = backend_->wait(generous_deadline());
    SUREFOOT_TRY(completion);
    return completion->value();
  }

  /// As for a group that is larger than any before it.
  Result<Completion> try_launch(std::uint64_t group) {
    Launch launch{marking, "mark", {BufferArgument{marked, 0, sizeof(int)}}};
    launch.grid.global = {group, 1, 1};
    launch.grid.local = launch.grid.global;
    return run(launch, {.refusable = true});
  }

 private:
  std::unique_ptr<Backend> backend_;
};

constexpr std::array vendors{"Intel(R) Corporation", "Advanced Micro Devices, Inc.", "Mesa/X.org"};

TEST(Vendors, ARefusedLaunchLeavesTheStreamWhole) {
  for (const char* vendor : vendors) {
    VendorMock driver(fmt::format("vendor {}; refuses-group 64", vendor));
    EXPECT_EQ(must(driver.try_launch(128)).error.value().code, CL_OUT_OF_RESOURCES) << vendor;
    EXPECT_FALSE(must(driver.try_launch(64)).error) << vendor;
  }
}

TEST(Vendors, ALostDeviceIsNoRefusalThoughClFinishSucceeds) {
  for (const char* vendor : vendors) {
    VendorMock driver(fmt::format("vendor {}; banned-at 2", vendor));
    EXPECT_FALSE(must(driver.try_launch(1)).error) << vendor;
    EXPECT_FALSE(driver.try_launch(2)) << vendor;
  }
}

TEST(Vendors, AVendorsOwnStatusIsAFaultAndReachesProgramsAsAStandardOne) {
  for (const int status : {-777, -9999}) {
    const auto outcome = VendorMock(fmt::format("error launch code={}", status)).try_launch(2);
    ASSERT_FALSE(outcome);
    EXPECT_EQ(outcome.error().fault, Fault::device);
    EXPECT_EQ(outcome.error().code, CL_OUT_OF_RESOURCES);
    EXPECT_NE(outcome.error().message.find(std::to_string(status)), std::string::npos);
  }
}

TEST(Vendors, AFailureIsSeenThoughOnlyItsEventTells) {
  VendorMock driver("quiet-finish; error launch code=-59");
  const auto outcome = driver.run(Launch{marking, "mark", {BufferArgument{marked, 0, 4}}});
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().code, CL_INVALID_OPERATION);
}

TEST(Vendors, TransfersSurviveMapsThatOverwriteHostMemory) {
  std::vector<int> sent(3 << 20);
  std::iota(sent.begin(), sent.end(), 0);
  const std::uint64_t size = sent.size() * sizeof(int);
  for (const char* plan : {"stale-maps", "stale-maps; vendor NVIDIA"}) {
    VendorMock driver(plan, size);
    std::vector<int> received(sent.size());
    must(driver.run(Write{marked, {}, {size}, borrowed(sent.data())}));
    must(driver.run(Read{marked, {}, {size}, borrowed(received.data())}));
    EXPECT_TRUE(received == sent) << plan;
  }
}

}  // namespace
}  // namespace surefoot::testing
