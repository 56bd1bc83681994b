// The shapes of kernel that real programs have: walks through tables, photons of uneven lives,
// records, and sparse rows summed by a small group.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

using Unsigneds = std::vector<std::uint32_t>;

bool is_noted(const std::string& note) {
  return Rig::summary().find(note) != std::string::npos;
}

class Simulations : public ::testing::TestWithParam<Mode> {
 protected:
  static void expect_note(const std::string& note) {
    EXPECT_TRUE(GetParam().lanes <= 1 || is_noted(note)) << Rig::summary();
  }
};
INSTANTIATE_TEST_SUITE_P(, Simulations, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

Unsigneds random_below(std::size_t size, std::uint32_t end) {
  std::mt19937 random(end);
  Unsigneds numbers(size);
  std::ranges::generate(numbers, [&] { return random() % end; });
  return numbers;
}

TEST_P(Simulations, LanesWalkTablesWhetherOrNotTheyAgreeOnThePlace) {
  Rig rig(R"(
    kernel void k(global const uint* cell, global const uint* start, global const uint* table,
                  global uint* out) {
      uint i = get_global_id(0), sum = i;
      if (i % 7 == 3) return;
      for (uint at = start[cell[i]]; at < start[cell[i] + 1]; ++at) {
        uint entry = table[table[at]];
        if (entry == i) { out[i] = 1000000 + at; return; }
        sum = sum * 3 + entry;
        if (sum % 41 == 0) break;
      }
      out[i] = sum;
    })",
          GetParam());
  constexpr std::uint32_t items = 203;
  Unsigneds start = random_below(101, 9);
  std::partial_sum(start.begin(), start.end(), start.begin());
  Unsigneds table = random_below(start.back(), start.back());
  for (const std::uint32_t cells : {1, 2, 3, 100}) {
    Unsigneds cell = random_below(items, cells);
    Unsigneds out(items);
    rig.launch(line(items), {cell, start, table, out});
    expect_note("waterfall");
    const auto expected = [&](std::uint32_t i) {
      std::uint32_t sum = i;
      for (std::uint32_t at = start[cell[i]]; at < start[cell[i] + 1]; ++at) {
        if (table[table[at]] == i) return 1000000 + at;
        sum = sum * 3 + table[table[at]];
        if (sum % 41 == 0) break;
      }
      return sum;
    };
    for (std::uint32_t i = 0; i < items; ++i)
      ASSERT_EQ(out[i], i % 7 == 3 ? 0 : expected(i)) << cells << " cells, item " << i;
  }
}

constexpr const char* long_step = R"(
  uint step(uint x) {
    #pragma unroll
    for (uint round = 0; round < 40; ++round) x = (x ^ x >> 13) * 0x9e3779b1u + round;
    return x;
  })";

std::uint32_t step(std::uint32_t x) {
  for (std::uint32_t round = 0; round < 40; ++round) x = (x ^ x >> 13) * 0x9e3779b1U + round;
  return x;
}

TEST_P(Simulations, EachLaneLivesItsPhotonsInOrder) {
  Rig rig(long_step + std::string(R"(
    kernel void k(global uint* lives, global uint* out, uint photons) {
      uint i = get_global_id(0), x = i, steps = 0;
      for (uint photon = 0; photon < photons; ++photon) {
        uint life = 0;
        for (x += photon; x % 5 != 0; ++life) {
          if (++steps == 30) return;
          x = step(x);
        }
        lives[photon * get_global_size(0) + i] = life;
      }
      out[i] = x;
    })"),
          GetParam());
  constexpr std::uint32_t items = 37;
  constexpr std::uint32_t photons = 6;
  Unsigneds lives(items * photons, 99);
  Unsigneds out(items);
  Unsigneds expected_lives = lives;
  rig.launch(line(items), {lives, out, photons});
  expect_note("two loops as one");
  const auto expected = [&](std::uint32_t i) {
    std::uint32_t x = i;
    for (std::uint32_t photon = 0, steps = 0; photon < photons; ++photon) {
      std::uint32_t life = 0;
      for (x += photon; x % 5 != 0; ++life, x = step(x)) {
        if (++steps == 30) return 0U;
      }
      expected_lives[photon * items + i] = life;
    }
    return x;
  };
  for (std::uint32_t i = 0; i < items; ++i) ASSERT_EQ(out[i], expected(i)) << i;
  EXPECT_EQ(lives, expected_lives);
}

TEST(Flattening, LeavesLoopsWhoseLanesShareALoad) {
  Rig rig(long_step + std::string(R"(
    kernel void k(global uint* data) {
      uint x = get_global_id(0);
      for (uint round = 0; round < data[0]; ++round)
        for (uint at = 0; x % 5 != 0; ++at) x = step(x + data[at % 8]);
      data[8 + get_global_id(0)] = x;
    })"),
          {8});
  Unsigneds data(24, 1);
  rig.launch(line(16), {data});
  EXPECT_TRUE(is_noted("8 lanes"));
  EXPECT_FALSE(is_noted("two loops"));
}

template <typename Number>
void check_records(const Mode& mode, const std::string& type, std::uint32_t width) {
  Rig rig(R"(
    #define JOIN(a, b) a##b
    #define WIDE(name, width) JOIN(name, width)
    kernel void k(global const T* in, global const uint* order, global T* out, uint skip) {
      uint i = get_global_id(0), n = get_global_size(0);
      WIDE(vstore, N)(WIDE(vload, N)(order[i], in) + i, i, out);
      if (i % 20 == skip) return;
      WIDE(vstore, N)(WIDE(vload, N)(i, in) + i, n + order[i], out);
      WIDE(vstore, N)(WIDE(vload, N)(order[i], in) * 2, 2 * n + i, out);
    })",
          mode, fmt::format("-DT={} -DN={}", type, width));
  constexpr std::uint32_t items = 64;
  std::vector<Number> in(items * width);
  std::iota(in.begin(), in.end(), 1);
  Unsigneds order(items);
  for (std::uint32_t i = 0; i < items; ++i) order[i] = i * 37 % items;
  std::vector<Number> out(3 * in.size());
  std::vector<Number> expected = out;
  rig.launch(line(items), {in, order, out, 3});
  for (std::uint32_t at = 0; at < in.size(); ++at) {
    const std::uint32_t i = at / width;
    const std::uint32_t other = order[i] * width + at % width;
    expected[at] = in[other] + i;
    if (i % 20 == 3) continue;
    expected[in.size() + other] = in[at] + i;
    expected[2 * in.size() + at] = in[other] * 2;
  }
  EXPECT_EQ(out, expected) << type << width;
}

TEST_P(Simulations, RecordsKeepTheirFieldsInOrder) {
  for (const std::uint32_t width : {3, 4, 8})
    check_records<std::uint32_t>(GetParam(), "uint", width);
  for (const std::uint32_t width : {2, 3}) check_records<std::uint64_t>(GetParam(), "ulong", width);
}

TEST_P(Simulations, ElementsOfTwoSizesInOneBufferAreNotTakenForNeighbours) {
  Rig rig(R"(
    kernel void k(global const uint* table, global uint* out) {
      uint i = get_global_id(0), at = table[i] & 31;
      uint2 pair = vload2(at, table);
      uint sum = pair.x + 3 * pair.y + 5 * table[at + 2];
      uint place = 64 + i;
      vstore2(pair, place, out);
      out[place + 2] = sum;
    })",
          GetParam());
  Unsigneds table = random_below(64, 1000);
  Unsigneds out(192);
  Unsigneds expected(out.size());
  for (std::size_t i = 0; i < 32; ++i) {
    const std::size_t at = table[i] & 31;
    std::copy_n(&table[2 * at], 2, &expected[2 * (64 + i)]);
    expected[66 + i] = table[2 * at] + 3 * table[2 * at + 1] + 5 * table[at + 2];
  }
  rig.launch(line(32), {table, out});
  EXPECT_EQ(out, expected);
}

TEST_P(Simulations, LookingAheadInALargeTableStaysInsideTheIndices) {
  Rig rig(R"(
    kernel void k(global const uint* table, global const uint* indices, global uint* out) {
      out[get_global_id(0)] = table[indices[get_global_id(0)]];
    })",
          GetParam());
  Unsigneds table(std::size_t{2} << 20);
  std::iota(table.begin(), table.end(), 0);
  Unsigneds indices = random_below(3001, table.size());
  Unsigneds out(indices.size());
  rig.launch(line(indices.size()), {table, indices, out});
  EXPECT_EQ(out, indices);
}

TEST_P(Simulations, ASmallGroupSumsARowThroughVolatileMemory) {
  Rig rig(R"(
    kernel void k(global const float* data, global const int* start, global float* out) {
      volatile local float2 sums[32];
      int row = get_group_id(0), id = get_local_id(0), active = get_local_size(0);
      volatile float2 own = 0;
      for (int at = start[row] + id; at < start[row + 1]; at += active) own += (float2)(data[at], 1);
      sums[id] = own;
      barrier(CLK_LOCAL_MEM_FENCE);
      while (active > 1) {
        active /= 2;
        if (id < active) {
          float2 here = sums[id];
          if (here.y > 0) sums[id] = here + sums[id + active];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      if (id == 0) vstore2(sums[0], row, out);
    })",
          GetParam());
  std::vector<int> start{0, 0, 1, 8, 29, 100};
  std::vector<float> data(100);
  std::iota(data.begin(), data.end(), 0);
  for (const int group : {2, 8, 32}) {
    std::vector<float> out(10, -1);
    rig.launch(line(5 * group, group), {data, start, out});
    EXPECT_FALSE(is_noted("may wait"));
    EXPECT_EQ(out, (std::vector<float>{0, 0, 0, 1, 28, 7, 378, 21, 4544, 71})) << group;
  }
}

TEST_P(Simulations, VolatileStillKeepsRelaxedMathsFromCancellingARoundingError) {
  Rig rig(R"(
    kernel void k(global float* x, float large) {
      volatile float sum = x[get_global_id(0)] + large;
      x[get_global_id(0)] = sum - large;
    })",
          GetParam(), "-cl-fast-relaxed-math");
  std::vector<float> x(16, 1.25F);
  rig.launch(line(16), {x, 0x1p23F});
  EXPECT_EQ(x, std::vector<float>(16, 1));
}

std::uint32_t end_of_walk(std::uint32_t state, std::uint32_t odds, std::uint32_t sum) {
  for (std::uint32_t steps = 0;; ++steps) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    if (state % 4 == 1) continue;
    sum = sum * 31 + (state >> 7) * (odds + 3) + (state & 0xff) * steps;
    sum = (sum << 9 | sum >> 23) + (sum >> 11) * (state | 5) - (sum & state);
    if (state >> 8 < odds) return sum + steps;
    if (sum % 256 == 0) return 7;
  }
}

TEST_P(Simulations, ALaneThatEndsItsRandomWalkTakesTheNextItem) {
  const std::string source = R"(
    kernel void k(global const uint* seeds, global uint* out, uint odds) {
      uint i = get_global_id(1) * get_global_size(0) + get_global_id(0) - get_global_offset(0);
      if (i % 11 == 4) return;
      uint state = seeds[i] | 1, sum = out[i] + START, steps = 0;
      for (;; ++steps) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        if (state % 4 == 1) continue;
        sum = sum * 31 + (state >> 7) * (odds + 3) + (state & 0xff) * steps;
        sum = (sum << 9 | sum >> 23) + (sum >> 11) * (state | 5) - (sum & state);
        if (state >> 8 < odds) break;
        if (sum % 256 == 0) { out[i] = 7; return; }
      }
      out[i] = sum + steps;
    })";
  constexpr std::uint32_t odds = 1 << 20;
  for (const bool sees_groups : {false, true}) {
    Rig rig(source, GetParam(), sees_groups ? "-DSTART=get_local_id(0)" : "-DSTART=0");
    const Grid plane{2, {5, 0, 0}, {900, 3, 1}, {{300, 1, 1}}};
    for (const Grid& grid : {line(2048, 256), line(3 * 331, 331), plane}) {
      const std::size_t items = grid.global[0] * grid.global[1];
      Unsigneds seeds = random_below(items, ~0U);
      Unsigneds out(items, 3);
      rig.launch(grid, {seeds, out, odds});
      expect_note("takes its next item");
      for (std::uint32_t i = 0; i < items; ++i) {
        const std::uint32_t start = 3 + (sees_groups ? i % (*grid.local)[0] : 0);
        ASSERT_EQ(out[i], i % 11 == 4 ? 3 : end_of_walk(seeds[i] | 1, odds, start)) << i;
      }
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
