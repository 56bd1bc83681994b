#include "recovery/replay/comparison.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <cfloat>
#include <cmath>
#include <random>

#include "recovery/journal/range_set.hpp"
#include "recovery/replay/judgement.hpp"

namespace surefoot {
namespace {

constexpr ElementType floats{ElementType::real, 4};

template <typename Value>
std::uint64_t apart(const std::vector<Value>& seen, const std::vector<Value>& replayed,
                    ElementType element) {
  return compare_values(std::as_bytes(std::span(seen)), std::as_bytes(std::span(replayed)), element)
      .apart;
}

TEST(Comparison, IntegersMustBeEqual) {
  EXPECT_EQ(apart<int>({1'000'000, 7}, {1'000'001, 7}, {ElementType::signed_integer, 4}), 1U);
}

TEST(Comparison, FloatsNearZeroMayCarryTheirNeighboursRounding) {
  EXPECT_EQ(apart<float>({100, -80, 1e-5F, 90, NAN}, {100.01F, -80, -1e-5F, 90, NAN}, floats), 0U);
  EXPECT_EQ(apart<float>({1, 2, 3}, {1, 2, NAN}, floats), 1U);
}

TEST(Comparison, HalvesAreComparedAsNumbers) {
  // 1, 0 and 2, against the next half after 1, -0 and 2.125.
  EXPECT_EQ(
      apart<std::uint16_t>({0x3c00, 0, 0x4000}, {0x3c01, 0x8000, 0x4040}, {ElementType::real, 2}),
      1U);
}

TEST(Comparison, PixelsMayDifferByAStepButIntegersMayNot) {
  using Channels = std::array<std::uint8_t, 3>;
  const Channels seen{0, 17, 200};
  const KeptPiece piece{{}, {seen.size()}, borrowed(seen.data())};
  const auto agreement = [&](const Channels& replayed, bool is_pixels) {
    const Changes::Contents contents{
        variance::rounding, {ElementType::unsigned_integer}, true, is_pixels};
    return judge(piece, std::as_bytes(std::span(replayed)), contents).agreement;
  };
  EXPECT_EQ(agreement({1, 16, 201}, true), Judgement::Agreement::close);
  EXPECT_EQ(agreement({1, 16, 201}, false), Judgement::Agreement::none);
  EXPECT_EQ(agreement({0, 20, 200}, true), Judgement::Agreement::none);
}

TEST(Comparison, OneHugeFloatExcusesNothing) {
  EXPECT_EQ(apart<float>({FLT_MAX, 1, 2, 3}, {FLT_MAX, 1, 2.1F, 3}, floats), 1U);
}

TEST(Comparison, InAStructOnlyWhatLooksLikeAFloatMayDiffer) {
  struct Particle {
    int cell;
    float x;
  };
  EXPECT_EQ(apart<Particle>({{5, 1.5F}}, {{5, 1.5001F}}, {}), 0U);
  EXPECT_EQ(apart<Particle>({{5, 1.5F}, {-3, 2}}, {{6, 1.5F}, {-4, 2}}, {}), 2U);
  EXPECT_EQ(apart<double>({0.1}, {0.1 + 1e-12}, {}), 0U);
}

TEST(Comparison, PartialSumsAgreeInTotalButAListInAnotherOrderDoesNot) {
  const auto in_sum = [](const std::vector<float>& seen, const std::vector<float>& replayed) {
    return are_parts_of_one_sum(std::as_bytes(std::span(seen)), std::as_bytes(std::span(replayed)),
                                floats);
  };
  EXPECT_TRUE(in_sum({1, 2, 7}, {3, 3, 4}));
  EXPECT_FALSE(in_sum({1, 2, 7}, {3, 3, 4.1F}));
  EXPECT_FALSE(in_sum({1, 2, 7}, {7, 1, 2}));
}

TEST(Comparison, PrintedIntegersMustBeEqualUnlessRoundingBearsOnThem) {
  using enum Judgement::Agreement;
  EXPECT_EQ(judge_printed("1000000\n", "1000001\n", variance::order).agreement, none);
  EXPECT_EQ(judge_printed("1000000\n", "1000001\n", variance::rounding).agreement, close);
}

TEST(Comparison, ThePaddingOfVectorsOfThreeDoesNotCount) {
  using enum Judgement::Agreement;
  const Changes::Contents triples{.element = {ElementType::signed_integer, 4, 3}};
  std::vector<int> seen(40'000, 1);
  // It starts at a vector's second component.
  const Read read{BufferId{1}, {4}, {seen.size() * 4}, borrowed(seen.data())};
  const auto pool = std::make_shared<ChunkPool>(1 << 20, 1 << 24);
  for (const Detail detail : {Detail::value, Detail::hash}) {
    const KeptPiece piece = observe(read, detail, *pool).at(0);
    std::vector<int> replayed = seen;
    for (std::size_t index = 2; index < seen.size(); index += 4) replayed[index] = 99;
    const ByteView bytes = std::as_bytes(std::span(replayed));
    EXPECT_EQ(judge(piece, bytes, triples).agreement, detail == Detail::value ? close : by_samples);
    replayed[3] = 99;
    EXPECT_EQ(judge(piece, bytes, triples).agreement, none);
  }
}

TEST(Comparison, PrintedNumbersCountButNotTheirLayoutOrOrder) {
  using enum Judgement::Agreement;
  EXPECT_EQ(judge_printed("a 1.0,2.5 0x7f10\nb -3\n", "b -3\na 1.0 2.5 0x5e20\n", 0).agreement,
            close);
  EXPECT_EQ(judge_printed("x=41\n", "x=42\n", 0).agreement, none);
  EXPECT_EQ(judge_printed("1\n2\n", "1\n", 0).agreement, unknown);
}

TEST(RangeSet, AgreesWithASetOfBits) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    RangeSet set;
    std::bitset<64> bits;
    for (int step = 0; step < 40; ++step) {
      const std::uint64_t begin = random() % 64;
      const ByteRange range{begin, begin + 1 + random() % std::min<std::uint64_t>(12, 64 - begin)};
      const std::bitset<64> mask(((std::uint64_t{1} << range.size()) - 1) << begin);
      ASSERT_EQ(set.overlaps(range), (bits & mask).any());
      ASSERT_EQ(set.contains(range), (bits & mask) == mask);
      const bool adds = random() % 2 == 0;
      adds ? set.add(range) : set.remove(range);
      bits = adds ? bits | mask : bits & ~mask;
      ASSERT_EQ(set.bytes(), bits.count());
      ASSERT_EQ(set.ranges().size(), (bits & ~(bits << 1)).count());
    }
  }
}

}  // namespace
}  // namespace surefoot
