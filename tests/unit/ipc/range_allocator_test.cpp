#include "ipc/range_allocator.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace surefoot::testing {
namespace {

TEST(RangeAllocator, GivesAlignedRangesThatNeverOverlapAndMergeAgain) {
  constexpr std::uint64_t total = 4096;
  std::mt19937 random(1);
  RangeAllocator allocator;
  allocator.free({0, total});
  std::vector<RangeAllocator::Range> live;
  for (int round = 0; round < 5000; ++round) {
    const std::uint64_t size = 1 + random() % 200;
    const std::uint64_t alignment = std::uint64_t{1} << random() % 7;
    if (const auto start = allocator.allocate(size, alignment)) {
      ASSERT_EQ(*start % alignment, 0U);
      ASSERT_LE(*start + size, total);
      ASSERT_TRUE(std::ranges::none_of(
          live, [&](auto other) { return other.start < *start + size && *start < other.end(); }));
      live.push_back({*start, size});
    } else {
      ASSERT_GT(live.size(), 8U);
      std::swap(live.back(), live[random() % live.size()]);
      allocator.free(live.back());
      live.pop_back();
    }
  }
  for (const RangeAllocator::Range range : live) allocator.free(range);
  EXPECT_EQ(allocator.allocate(total, 1), 0U);
}

}  // namespace
}  // namespace surefoot::testing
