#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "unit/icd/client.hpp"

namespace surefoot::testing {
namespace {

using Transfers = ClientTest;
using Triple = std::array<size_t, 3>;

/// A box in a block of ints, as the rectangular calls take it.
struct Box {
  Triple origin;
  size_t row_pitch;
  size_t slice_pitch;

  /// The ints that it covers, in order.
  [[nodiscard]] std::vector<size_t> cells(const Triple& region) const {
    std::vector<size_t> indices;
    for (size_t z = 0; z < region[2]; ++z) {
      for (size_t y = 0; y < region[1]; ++y) {
        for (size_t x = 0; x < region[0]; x += 4) {
          indices.push_back(
              (origin[0] + x + (origin[1] + y) * row_pitch + (origin[2] + z) * slice_pitch) / 4);
        }
      }
    }
    return indices;
  }
};

class RandomBoxes {
 public:
  static constexpr size_t block = 512;  ///< Ints that hold any of them.

  Triple region() { return {4 * (1 + below(3)), 1 + below(3), 1 + below(3)}; }
  Box box(const Triple& region) {
    const size_t row_pitch = region[0] + 4 * below(5);
    return {{4 * below(6), below(3), below(2)}, row_pitch, row_pitch * (region[1] + below(3))};
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  std::mt19937 random_{2};
};

Ints pasted(Ints target, const std::vector<size_t>& to, const Ints& source,
            const std::vector<size_t>& from) {
  for (size_t index = 0; index < to.size(); ++index) target.at(to[index]) = source.at(from[index]);
  return target;
}

TEST_F(Transfers, RangesMoveExactlyTheirBytes) {
  cl_mem data = buffer(counting(8));
  const Ints pair{-1, -2};
  EXPECT_OK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 4, 8, pair.data(), 0, nullptr, nullptr));
  EXPECT_OK(clEnqueueCopyBuffer(queue, data, data, 0, 12, 12, 0, nullptr, nullptr));
  EXPECT_OK(
      clEnqueueMigrateMemObjects(queue, 1, &data, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));
  Ints seen(6, 99);
  EXPECT_OK(clEnqueueReadBuffer(queue, data, CL_FALSE, 12, 16, &seen[1], 0, nullptr, nullptr));
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(seen, (Ints{99, 0, -1, -2, 6, 99}));
}

TEST_F(Transfers, FillsRepeatPatternsOfEverySize) {
  for (size_t size = 1; size <= 128; size *= 2) {
    Ints expected(128, -1);
    cl_mem data = buffer(expected);
    Ints pattern = counting(32);
    auto* bytes = reinterpret_cast<char*>(expected.data());
    for (size_t at = size; at < 3 * size; ++at) {
      bytes[at] = reinterpret_cast<char*>(pattern.data())[at % size];
    }
    cl_event gate = user_event();
    EXPECT_OK(
        clEnqueueFillBuffer(queue, data, pattern.data(), size, size, 2 * size, 1, &gate, nullptr));
    std::ranges::fill(pattern, 77);  // The call has copied it.
    EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_EQ(read(data), expected) << size;
  }
}

TEST_F(Transfers, BadRangesAreRefusedAndChangeNothing) {
  const size_t step = alignment();
  cl_mem data = buffer(counting(4));
  Ints host(8);
  using Range = std::pair<size_t, size_t>;
  for (const auto& [offset, size] : {Range{0, 20}, {16, 4}, {8, huge - 3}, {huge - 3, 8}}) {
    EXPECT_EQ(clEnqueueReadBuffer(queue, data, 1, offset, size, host.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    EXPECT_EQ(clEnqueueWriteBuffer(queue, data, 1, offset, size, host.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer(host), data, 0, offset, size, 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    EXPECT_EQ(clEnqueueFillBuffer(queue, data, host.data(), 4, offset, size, 0, nullptr, nullptr),
              CL_INVALID_VALUE);
  }
  EXPECT_OK(clEnqueueReadBuffer(queue, data, 1, 0, 0, host.data(), 0, nullptr, nullptr));
  EXPECT_OK(clEnqueueWriteBuffer(queue, data, 1, 4, 0, host.data(), 0, nullptr, nullptr));
  EXPECT_OK(clEnqueueCopyBuffer(queue, data, data, 0, 0, 0, 0, nullptr, nullptr));
  EXPECT_EQ(clEnqueueReadBuffer(queue, data, 1, huge, 0, host.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue, data, 1, 0, 4, nullptr, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  for (const auto& [pattern_size, offset] : {Range{3, 0}, {0, 0}, {256, 0}, {4, 2}, {8, 0}}) {
    EXPECT_EQ(clEnqueueFillBuffer(queue, data, host.data(), pattern_size, offset, 12, 0, nullptr,
                                  nullptr),
              CL_INVALID_VALUE);
  }
  EXPECT_EQ(clEnqueueMigrateMemObjects(queue, 1, &data, 64, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueMigrateMemObjects(queue, 0, &data, 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, data, data, 0, 7, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  cl_mem parent = buffer(counting(2 * step));
  EXPECT_EQ(
      clEnqueueCopyBuffer(queue, sub_buffer(parent, 0, 2 * step), sub_buffer(parent, step, step),
                          4 * step, 0, 4, 0, nullptr, nullptr),
      CL_MEM_COPY_OVERLAP);
  Client other;
  EXPECT_EQ(clEnqueueCopyBuffer(queue, other.buffer({1}), data, 0, 0, 4, 0, nullptr, nullptr),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(read(data), counting(4));
}

TEST_F(Transfers, RectanglesMatchACopyByTheCell) {
  RandomBoxes random;
  const Ints source = counting(RandomBoxes::block);
  const Ints blank(RandomBoxes::block, -1);
  cl_mem full = buffer(source);
  cl_mem target = sub_buffer(buffer(Ints(2 * RandomBoxes::block)), alignment(), RandomBoxes::block);
  for (int round = 0; round < 40; ++round) {
    const Triple region = random.region();
    const Box from = random.box(region);
    const Box to = random.box(region);
    const Ints expected = pasted(blank, to.cells(region), source, from.cells(region));

    Ints host = blank;
    ASSERT_OK(clEnqueueReadBufferRect(queue, full, CL_TRUE, from.origin.data(), to.origin.data(),
                                      region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                                      to.slice_pitch, host.data(), 0, nullptr, nullptr));
    ASSERT_EQ(host, expected) << round;
    fill(queue, target, -1);
    ASSERT_OK(clEnqueueWriteBufferRect(
        queue, target, CL_FALSE, to.origin.data(), from.origin.data(), region.data(), to.row_pitch,
        to.slice_pitch, from.row_pitch, from.slice_pitch, source.data(), 0, nullptr, nullptr));
    ASSERT_EQ(read(target), expected) << round;
    fill(queue, target, -1);
    ASSERT_OK(clEnqueueCopyBufferRect(queue, full, target, from.origin.data(), to.origin.data(),
                                      region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                                      to.slice_pitch, 0, nullptr, nullptr));
    ASSERT_EQ(read(target), expected) << round;
  }
}

TEST_F(Transfers, RectanglesOverlapOnlyWhereTheyShareACell) {
  RandomBoxes random;
  Ints expected = counting(RandomBoxes::block);
  cl_mem data = buffer(expected);
  std::set<bool> outcomes;
  for (int round = 0; round < 300; ++round) {
    const Triple region = random.region();
    const Box from = random.box(region);
    const Box to{random.box(region).origin, from.row_pitch, from.slice_pitch};
    const auto sources = from.cells(region);
    const auto targets = to.cells(region);
    const bool overlap = std::ranges::find_first_of(sources, targets) != sources.end();
    outcomes.insert(overlap);
    ASSERT_EQ(clEnqueueCopyBufferRect(queue, data, data, from.origin.data(), to.origin.data(),
                                      region.data(), from.row_pitch, from.slice_pitch, to.row_pitch,
                                      to.slice_pitch, 0, nullptr, nullptr),
              overlap ? CL_MEM_COPY_OVERLAP : CL_SUCCESS)
        << round;
    if (!overlap) expected = pasted(expected, targets, expected, sources);
  }
  EXPECT_EQ(outcomes.size(), 2U);
  EXPECT_EQ(read(data), expected);
}

TEST_F(Transfers, BadRectanglesAreRefused) {
  cl_mem data = buffer(counting(16));
  Ints host(16);
  const Triple zero{};
  const auto reading = [&](Triple origin, Triple region, size_t row_pitch, size_t slice_pitch) {
    return clEnqueueReadBufferRect(queue, data, CL_TRUE, origin.data(), zero.data(), region.data(),
                                   row_pitch, slice_pitch, 0, 0, host.data(), 0, nullptr, nullptr);
  };
  EXPECT_OK(reading(zero, {16, 2, 2}, 0, 0));
  EXPECT_EQ(host, counting(16));
  EXPECT_EQ(reading({1, 0, 0}, {16, 2, 2}, 0, 0), CL_INVALID_VALUE);
  EXPECT_EQ(reading(zero, {4, 0, 1}, 0, 0), CL_INVALID_VALUE);
  EXPECT_EQ(reading(zero, {8, 2, 1}, 4, 0), CL_INVALID_VALUE);
  EXPECT_EQ(reading(zero, {8, 2, 2}, 8, 8), CL_INVALID_VALUE);
  EXPECT_EQ(reading(zero, {8, 2, 2}, 8, 20), CL_INVALID_VALUE);
  EXPECT_EQ(reading({0, size_t{1} << 61, 0}, {8, 1, 1}, 8, 0), CL_INVALID_VALUE);
  EXPECT_EQ(reading(zero, {4, 3, 1}, size_t{1} << 63, 0), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBufferRect(queue, data, CL_TRUE, zero.data(), zero.data(), nullptr, 0, 0,
                                    0, 0, host.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

}  // namespace
}  // namespace surefoot::testing
