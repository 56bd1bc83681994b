#include "support/copy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "platform/cpu.hpp"

namespace surefoot {
namespace {

TEST(Copies, PastTheCachesAreExactAtAnyAlignmentAndSize) {
  std::mt19937 random(3);
  std::vector<std::byte> source((2 << 20) + 400);
  std::ranges::generate(source, [&] { return std::byte(random()); });
  for (const std::size_t size : {0, 1, 63, 64, 65, 200, (2 << 20) + 77}) {
    for (const std::size_t shift : {0, 1, 31, 64}) {
      std::vector<std::byte> expected(size + 200);
      std::copy_n(source.begin() + 3, size, expected.begin() + shift);
      std::vector<std::byte> alone(expected.size());
      os::copy_past_caches(alone.data() + shift, source.data() + 3, size);
      std::vector<std::byte> shared(expected.size());
      copy_bytes(shared.data() + shift, source.data() + 3, size, Needed::perhaps_never);
      EXPECT_TRUE(alone == expected && shared == expected) << size << " bytes at " << shift;
    }
  }
}

}  // namespace
}  // namespace surefoot
