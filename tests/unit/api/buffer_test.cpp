#include <numeric>
#include <random>

#include "unit/api/support.hpp"

namespace surefoot::testing {
namespace {

using Ints = std::vector<int>;

struct Odd {
  std::array<std::uint8_t, 7> bytes;
  bool operator==(const Odd&) const = default;
};

TEST_P(AnyDevice, NewBuffersHoldZerosEvenInMemoryThatWasUsed) {
  for (const std::size_t count : {1, 5, 1000, 300'001}) {
    context.buffer(count, Odd{{1, 2, 3, 4, 5, 6, 7}}).fill({{9, 9, 9, 9, 9, 9, 9}}).wait();
    context.finish();
    EXPECT_EQ(context.buffer<Odd>(count).read(), std::vector<Odd>(count)) << count;
  }
}

TEST_P(AnyDevice, RandomTransfersAgreeWithAVector) {
  constexpr std::size_t size = 997;
  std::mt19937 random(5);
  const auto any_value = [&] {
    Odd value{};
    value.bytes.fill(random() % 2 == 0 ? random() : 0);
    if (random() % 2 == 0) value.bytes[random() % 7] = random();
    return value;
  };
  std::vector<Odd> model(size);
  auto buffer = context.buffer(model);
  for (int step = 0; step < 200; ++step) {
    const std::size_t count = random() % size;
    const std::size_t first = random() % (size - count + 1);
    const std::size_t from = random() % (size - count + 1);
    std::vector<Odd> values(count, any_value());
    switch (random() % 4) {
      case 0:
        std::ranges::generate(values, any_value);
        buffer.write(values, first);
        break;
      case 1:
        buffer.fill(count != 0 ? values[0] : Odd(), first, count);
        break;
      case 2:
        values.assign(model.begin() + from, model.begin() + from + count);
        buffer.copy_from(buffer, from, first, count);
        break;
      default:
        std::ranges::copy(values, buffer.map().begin() + first);
    }
    std::ranges::copy(values, model.begin() + first);
    if (step % 10 == 9) {
      ASSERT_EQ(buffer.clone().read(), model) << "step " << step;
    }
  }
}

TEST_P(AnyDevice, LargeWritesAreTakenBeforeTheCallReturns) {
  Ints values(3'000'000);
  std::iota(values.begin(), values.end(), 0);
  const Ints original = values;
  const auto buffer = context.buffer(std::span(values));
  std::ranges::fill(values, -1);
  EXPECT_EQ(buffer.read(), original);

  auto elsewhere = Context("cpu").buffer<int>(original.size());
  elsewhere.copy_from(buffer);
  EXPECT_EQ(elsewhere.read(), original);
}

TEST_P(AnyDevice, AMappedBufferRefusesOtherUses) {
  auto buffer = context.buffer({1, 2, 3});
  auto mapping = buffer.map_for_overwriting();
  std::iota(mapping.begin(), mapping.end(), 7);
  EXPECT_REFUSED(buffer.read(), "still mapped");
  EXPECT_REFUSED(buffer.map(), "already mapped");
  mapping.unmap();
  EXPECT_EQ(buffer.map_for_reading()[2], 9);
  EXPECT_EQ(buffer.read(), (Ints{7, 8, 9}));
}

TEST_P(AnyDevice, OverwritingWaitsForTheKernelsThatReadTheBuffer) {
  const Kernel slow_copy = context.build(R"(
    kernel void slow_copy(global const uint* from, global uint* to, uint rounds) {
      uint state = 1;
      for (uint i = 0; i < rounds; ++i) state = state * state + 3;
      to[0] = from[state == 5];
    })")["slow_copy"];
  auto from = context.buffer({1, 1});
  auto to = context.buffer<int>(1);
  slow_copy(Range{1}, from, to, 5'000'000);
  std::ranges::fill(from.map_for_overwriting(), 2);
  EXPECT_EQ(to.read(), Ints{1});
}

TEST(Buffers, RefuseWhatLiesOutsideThem) {
  const Context context("cpu");
  auto buffer = context.buffer({1, 2, 3});
  EXPECT_REFUSED(buffer.read(2, 2), "2 elements from position 2 overrun a buffer of 3");
  EXPECT_REFUSED(buffer.read(1, SIZE_MAX), "overrun");
  EXPECT_REFUSED(buffer.fill(0, 4, 0), "overrun");
  EXPECT_REFUSED(buffer.write(Ints(4)), "overrun");
  EXPECT_REFUSED(buffer.copy_from(context.buffer<int>(4)), "overrun");
  EXPECT_REFUSED(context.buffer<double>(SIZE_MAX / 4), "do not fit in a buffer");
  EXPECT_EQ(buffer.read(), (Ints{1, 2, 3}));
}

TEST(Buffers, MayBeEmptyOrHoldBools) {
  const Context context("cpu");
  auto empty = context.buffer(Ints());
  empty.fill(1);
  EXPECT_EQ(empty.clone().read(), Ints());
  EXPECT_EQ(empty.map().size(), 0);
  EXPECT_EQ(Buffer<int>().read(), Ints());
  EXPECT_EQ(context.buffer({true, false}).read(), (std::vector{true, false}));
}

TEST(Buffers, OutliveTheirContextAndMappingsTheirBuffer) {
  auto buffer = Context("cpu").buffer({4, 5});
  EXPECT_EQ(buffer.read(), (Ints{4, 5}));
  const auto mapping = std::exchange(buffer, {}).map();
  EXPECT_EQ(mapping[1], 5);
}

INSTANTIATE_TEST_SUITE_P(Api, AnyDevice, ::testing::ValuesIn(tested_devices()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace surefoot::testing
