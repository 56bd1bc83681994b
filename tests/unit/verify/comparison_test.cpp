#include "verify/judge/comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace surefoot::verify {
namespace {

constexpr ElementType floats{ElementType::real, 4};

template <typename Number>
Contents contents_of(const std::vector<Number>& numbers) {
  return std::as_bytes(std::span(numbers));
}

template <typename Number>
std::uint64_t outliers_with(const OutputComparison& comparison, std::vector<Number> numbers,
                            std::size_t at, Number value) {
  numbers[at] = value;
  return comparison.outliers_in(contents_of(numbers)).count;
}

class Comparing : public ::testing::Test {
 protected:
  Comparing() { expected_[0] = 1e20F; }

  [[nodiscard]] OutputComparison compare(ElementType element, bool only_changes = false) const {
    return {contents_of(before_), contents_of(expected_), element, {}, only_changes};
  }

  std::vector<float> before_ = std::vector<float>(64);
  std::vector<float> expected_ = std::vector<float>(64, 1);
};

TEST_F(Comparing, AHugeNumberHidesErrorsOnlyInItsNeighbours) {
  EXPECT_EQ(outliers_with(compare(floats), expected_, 5, 2.0F), 0);
  EXPECT_EQ(outliers_with(compare(floats), expected_, 40, 1.0001F), 1);
  EXPECT_EQ(outliers_with(compare(floats), expected_, 40, 1.000001F), 0);
}

TEST_F(Comparing, AHugeNumberThatWasThereBeforeHidesNothing) {
  before_[0] = expected_[0];
  EXPECT_EQ(outliers_with(compare(floats), expected_, 5, 2.0F), 1);
}

TEST_F(Comparing, NaNsEqualOnlyEachOther) {
  expected_[20] = std::nanf("1");
  EXPECT_EQ(outliers_with(compare(floats), expected_, 20, -std::nanf("2")), 0);
  EXPECT_EQ(outliers_with(compare(floats), expected_, 20, 1.0F), 1);
  EXPECT_EQ(outliers_with(compare(floats), expected_, 21, std::numeric_limits<float>::infinity()),
            1);
}

TEST(ComparingBits, DevicesOwnNaNsAreEqual) {
  const std::vector<std::uint16_t> before(4);
  const std::vector<std::uint16_t> halves{0x7e00, 0x3c00, 0, 0xffc0};
  for (const ElementType element : {ElementType{}, ElementType{ElementType::unsigned_integer, 2}}) {
    const OutputComparison comparison(contents_of(before), contents_of(halves), element, {}, false);
    EXPECT_EQ(outliers_with<std::uint16_t>(comparison, halves, 0, 0x7fff), 0);
    EXPECT_EQ(outliers_with<std::uint16_t>(comparison, halves, 0, 0x7c00), 1);
  }
}

TEST(ComparingBits, ShortsAreNaNsOnlyWhereTheyMayBeHalves) {
  const std::vector<std::int16_t> before(2);
  const std::vector<std::int16_t> shorts{-512, 0x3c00};
  const auto outliers = [&](bool may_be_halves, std::size_t at, std::int16_t value) {
    const OutputComparison comparison(contents_of(before), contents_of(shorts),
                                      {ElementType::signed_integer, 2},
                                      {.shorts_may_be_halves = may_be_halves}, false);
    return outliers_with(comparison, shorts, at, value);
  };
  EXPECT_EQ(outliers(false, 0, 0x7fff), 1);
  EXPECT_EQ(outliers(true, 0, 0x7fff), 0);
  EXPECT_EQ(outliers(true, 0, 0x7c00), 1);
  EXPECT_EQ(outliers(true, 1, 0x7fff), 1);
}

TEST(ComparingPixels, TheEndsOfTheRangeAreFarApart) {
  const std::vector<std::uint8_t> before{7, 7};
  const std::vector<std::uint8_t> pixels{0, 127};
  const auto outliers = [&](ElementType::Kind kind, std::size_t at, std::uint8_t value) {
    const OutputComparison comparison(contents_of(before), contents_of(pixels), {kind, 1},
                                      {.of_integers = 1}, false);
    return outliers_with(comparison, pixels, at, value);
  };
  EXPECT_EQ(outliers(ElementType::unsigned_integer, 0, 255), 1);
  EXPECT_EQ(outliers(ElementType::unsigned_integer, 1, 128), 0);
  EXPECT_EQ(outliers(ElementType::signed_integer, 0, 255), 0);
  EXPECT_EQ(outliers(ElementType::signed_integer, 1, 128), 1);
}

TEST(ComparingIntegers, NoiseOfOneStepExcusesTwo) {
  const std::vector<std::int32_t> before{0};
  const std::vector<std::int32_t> expected{17};
  OutputComparison comparison(contents_of(before), contents_of(expected),
                              {ElementType::signed_integer, 4}, {}, false);
  comparison.learn_rounding(contents_of(std::vector<std::int32_t>{16}));
  EXPECT_EQ(outliers_with(comparison, expected, 0, 19), 0);
  EXPECT_EQ(outliers_with(comparison, expected, 0, 20), 1);
}

TEST_F(Comparing, RoundingWidensTheLimitsWhereItWasSeen) {
  OutputComparison comparison = compare(floats);
  std::vector<float> noisy = expected_;
  noisy[20] = 1.001F;
  comparison.learn_rounding(contents_of(noisy));
  EXPECT_EQ(outliers_with(comparison, expected_, 21, 0.99F), 0);
  EXPECT_EQ(outliers_with(comparison, expected_, 21, 0.9F), 1);
  EXPECT_EQ(outliers_with(comparison, expected_, 40, 0.99F), 1);
}

TEST_F(Comparing, ASampleSaysNothingOfWhatItDidNotChange) {
  before_[40] = expected_[40];
  EXPECT_EQ(outliers_with(compare(floats, true), expected_, 40, 9.0F), 0);
  EXPECT_EQ(outliers_with(compare(floats, true), expected_, 41, 9.0F), 1);
}

TEST_F(Comparing, EachWordOfAStructHasLimitsOfItsOwn) {
  OutputComparison comparison = compare({});
  std::vector<float> noisy = expected_;
  noisy[20] = 1.001F;
  comparison.learn_rounding(contents_of(noisy));
  EXPECT_EQ(outliers_with(comparison, expected_, 20, 1.01F), 0);
  EXPECT_EQ(outliers_with(comparison, expected_, 21, std::nextafter(1.0F, 2.0F)), 1);
}

}  // namespace
}  // namespace surefoot::verify
