// Sparing events, on a queue of PoCL's. Barriers stand in for launches, so that a user event can
// decide when one ends.

#include "backends/opencl/tracker.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "fixtures/results.hpp"

namespace surefoot::driver {
namespace {

using testing::must;

class SparingTracker : public ::testing::Test {
 protected:
  SparingTracker() {
    const auto find = reinterpret_cast<void* (*)(const char*)>(
        dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"))(1, &platform,
                                                                                nullptr);
    cl_device_id device = nullptr;
    call<&Api::clGetDeviceIDs>(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context_.reset(
        function_of<&Api::clCreateContext>(device)(nullptr, 1, &device, nullptr, nullptr, nullptr));
    tracker_.emplace(
        OwnedQueue(call<&Api::clCreateCommandQueue>(context_.get(), device, 0, nullptr)),
        Events::sparingly, pace_);
    gate_.reset(call<&Api::clCreateUserEvent>(context_.get(), nullptr));
  }

  /// Says whether the launch was given an event.
  bool launch(const std::string& kernel, cl_event until = nullptr, Timed timed = Timed::no) {
    Pending pending = must(tracker_->prepare(Launch{.kernel = kernel}, {.timed = timed}));
    cl_event event = nullptr;
    call<&Api::clEnqueueBarrierWithWaitList>(tracker_->queue(), until != nullptr ? 1 : 0,
                                             until != nullptr ? &until : nullptr,
                                             pending.is_running ? nullptr : &event);
    pending.event.reset(event);
    tracker_->add(std::move(pending));
    return event != nullptr;
  }

  bool next_ends(Deadline deadline) {
    if (tracker_->oldest().is_running) {
      must(deadline == no_waiting ? tracker_->poll(true) : tracker_->block());
    }
    if (tracker_->oldest().is_running) return false;
    tracker_->take_oldest();
    return true;
  }
  void open_gate() { call<&Api::clSetUserEventStatus>(gate_.get(), CL_COMPLETE); }

  OwnedContext context_;
  OwnedEvent gate_;
  Pace pace_;
  std::optional<Tracker> tracker_;
};

TEST_F(SparingTracker, ALaunchWithoutAnEventIsNotReportedEarly) {
  EXPECT_FALSE(launch("first", gate_.get()));
  EXPECT_FALSE(next_ends(no_waiting));
  open_gate();
  EXPECT_TRUE(next_ends(no_deadline));
  EXPECT_TRUE(tracker_->is_empty());
}

TEST_F(SparingTracker, NorIsItHeldUpByALongOneAfterIt) {
  EXPECT_FALSE(launch("first"));
  EXPECT_TRUE(launch("unknown", gate_.get()));
  EXPECT_TRUE(next_ends(no_deadline));
  EXPECT_FALSE(next_ends(no_waiting));
  open_gate();
  EXPECT_TRUE(next_ends(no_deadline));
}

TEST_F(SparingTracker, AnotherQueueCanWaitForALaunchThatHasNoEvent) {
  EXPECT_FALSE(launch("first", gate_.get()));
  cl_event event = must(tracker_->event_after(1));
  ASSERT_NE(event, nullptr);
  EXPECT_FALSE(next_ends(no_waiting));
  open_gate();
  function_of<&Api::clWaitForEvents>(event)(1, &event);
  EXPECT_TRUE(next_ends(no_waiting));
  EXPECT_EQ(must(tracker_->event_after(1)), nullptr);
}

TEST_F(SparingTracker, ATimedLaunchHasAnEvent) {
  EXPECT_TRUE(launch("first", nullptr, Timed::yes));
  EXPECT_TRUE(next_ends(no_deadline));
}

TEST(Pace, RemembersAKernelAtOneSizeUntilItSlows) {
  const auto key = [](std::uint64_t items) {
    return Pace::key_of({.kernel = "k", .grid = {.global = {items, 1, 1}}});
  };
  Pace pace;
  pace.note(key(64), 10'000);
  EXPECT_TRUE(pace.is_brief(key(64)));
  EXPECT_FALSE(pace.is_brief(key(1 << 20)));
  pace.note(key(64), 10'000'000);
  EXPECT_FALSE(pace.is_brief(key(64)));
}

}  // namespace
}  // namespace surefoot::driver
