#include "devices/cache/incidents.hpp"

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "devices/cache/record.hpp"
#include "devices/cache/store.hpp"
#include "fixtures/scratch.hpp"

namespace surefoot::registry {
namespace {

constexpr Time hour = std::chrono::nanoseconds(std::chrono::hours(1)).count();

bool ranks_last_at(int now, std::initializer_list<int> hours) {
  std::vector<Incident> incidents;
  for (const int at : hours) incidents.push_back({.time = at * hour, .counts = true});
  return calls_for_last_rank(incidents, now * hour);
}

TEST(Incidents, ThreeWithinADayCountForADayFromTheThird) {
  EXPECT_FALSE(ranks_last_at(3, {1, 2}));
  EXPECT_FALSE(ranks_last_at(26, {1, 13, 25}));
  EXPECT_TRUE(ranks_last_at(47, {1, 2, 24}));
  EXPECT_FALSE(ranks_last_at(48, {1, 2, 24}));
  EXPECT_TRUE(ranks_last_at(41, {1, 2, 20, 40}));
}

TEST(Incidents, ThoseOfASuspendDoNotCountAndPushNoOtherOut) {
  const testing::Scratch scratch;
  const Settings settings{.cache_dir = scratch.path()};
  const Device card{.kind = Kind::discrete_gpu, .key = "card"};
  const Error lost{Fault::device, CL_OUT_OF_RESOURCES, "lost"};
  record_incident(card, lost, "elsewhere", false, settings);
  for (int count = 0; count < 20; ++count) record_incident(card, lost, "here", true, settings);

  const auto incidents = read_incidents(store_directory(settings), present_time());
  EXPECT_EQ(incidents.size(), 13U);
  EXPECT_EQ(std::ranges::count(incidents, true, &Incident::counts), 1);
  EXPECT_FALSE(calls_for_last_rank(incidents, present_time()));
  EXPECT_TRUE(read_incidents(store_directory(settings), present_time() + 8 * 24 * hour).empty());
}

TEST(Verdicts, OneFromAheadOfTheClockDoesNotHold) {
  const ProbeStamp now = ProbeStamp::now({});
  ProbeStamp then = now;
  const Verdict hung = timed_out("loading", now.step_time);
  then.time = now.time - hour;
  EXPECT_TRUE(still_holds(hung, then, now));
  then.time = now.time + hour;
  EXPECT_FALSE(still_holds(hung, then, now));
}

}  // namespace
}  // namespace surefoot::registry
