#include <gtest/gtest.h>

#include <algorithm>

#include "verify/budget.hpp"
#include "verify/judge/group_sampler.hpp"

namespace surefoot::verify {
namespace {

TEST(GroupSampler, DealsEachGroupOnceAndTheLastAndFirstBeforeAny) {
  for (std::uint64_t groups = 1; groups < 3000; groups += 1 + groups / 9) {
    GroupSampler sampler(groups, groups);
    std::vector<int> times(groups);
    for (int turn = 0; !sampler.is_whole(); ++turn) {
      const GroupRange range = sampler.next();
      for (std::uint64_t group = range.begin; group < range.end; ++group) ++times.at(group);
      ASSERT_EQ(times.back(), 1);
      ASSERT_TRUE(turn == 0 || times.front() == 1);
      std::vector<int> listed(groups);
      for (const auto [begin, end] : sampler.dealt())
        std::fill(listed.data() + begin, listed.data() + end, 1);
      ASSERT_EQ(listed, times) << groups;
    }
    EXPECT_EQ(std::ranges::count(times, 1), groups);
  }
}

TEST(GroupSampler, NeedsFewStepsForAHugeGrid) {
  GroupSampler sampler(std::uint64_t{1} << 62, 1);
  int steps = 0;
  for (; !sampler.is_whole(); ++steps) sampler.next();
  EXPECT_LT(steps, 300);
}

TEST(SizeClass, EndsAtEachPowerOfFour) {
  EXPECT_EQ(size_class_of(1), 0);
  EXPECT_EQ(size_class_of(16385), 8);
  EXPECT_EQ(size_class_of(65536), 8);
  EXPECT_EQ(size_class_of(65537), 9);
}

TEST(Cadence, ThinsOutButNeverStops) {
  Cadence cadence(3);
  std::vector<std::uint64_t> due;
  while (cadence.count() < 1'000'000) {
    if (cadence.is_due()) due.push_back(cadence.count());
  }
  EXPECT_EQ(std::vector(due.begin(), due.begin() + 5), (std::vector<std::uint64_t>{1, 2, 3, 5, 7}));
  EXPECT_LT(due.size(), 200);
  EXPECT_GT(due.back(), 990'000);
}

TEST(Budget, RefusesWhatIsTooDearUnlessTheDeviceHasErred) {
  Budget budget(false);
  const Seconds hour{3600};
  EXPECT_FALSE(budget.afford_sample(Budget::transfer, Seconds(0.05)));
  budget.become_wary();
  EXPECT_TRUE(budget.afford_sample(Budget::transfer, Seconds(0.05)));
  EXPECT_FALSE(budget.afford_first(hour));
  EXPECT_TRUE(budget.afford_first(Seconds(0.1)));
  EXPECT_FALSE(budget.pay_for_waiting(hour, true));
  budget.raise_alarm();
  EXPECT_TRUE(budget.pay_for_waiting(hour, true));
}

}  // namespace
}  // namespace surefoot::verify
