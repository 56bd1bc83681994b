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
  return should_rank_last(incidents, now * hour);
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

  const auto incidents = read_incidents(store_directory(settings), wall_clock_now());
  EXPECT_EQ(incidents.size(), 13U);
  EXPECT_EQ(std::ranges::count(incidents, true, &Incident::counts), 1);
  EXPECT_FALSE(should_rank_last(incidents, wall_clock_now()));
  EXPECT_TRUE(read_incidents(store_directory(settings), wall_clock_now() + 8 * 24 * hour).empty());
}

TEST(Verdicts, OneFromAheadOfTheClockDoesNotHold) {
  const ProbeStamp now = ProbeStamp::now({});
  ProbeStamp then = now;
  const Verdict hung = timed_out("loading", now.step_timeout);
  then.time = now.time - hour;
  EXPECT_TRUE(is_still_valid(hung, then, now));
  then.time = now.time + hour;
  EXPECT_FALSE(is_still_valid(hung, then, now));
}

}  // namespace
}  // namespace surefoot::registry
