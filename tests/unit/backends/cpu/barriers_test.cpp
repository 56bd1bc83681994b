#include <gtest/gtest.h>

#include <numeric>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

class Barriers : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Barriers, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Barriers, ReduceGroupsOfAnySize) {
  Rig rig(R"(
    void step(local int* s, int i, int n, int gap) {
      if (i % (2 * gap) == 0 && i + gap < n) s[i] += s[i + gap];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    kernel void k(global const int* in, global int* out, local int* restrict s) {
      int i = get_local_id(0), n = get_local_size(0);
      s[i] = in[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int gap = 1; gap < n; gap *= 2) step(s, i, n, gap);
      if (i == 0) out[get_group_id(0)] = s[0];
    })",
          GetParam());
  // More sizes than get code of their own.
  for (const std::size_t size : {1, 7, 64, 100, 17, 48, 8192}) {
    std::vector<int> in = counting(3 * size);
    std::vector<int> out(3);
    rig.launch(line(3 * size, size), {in, out, Argument(LocalArgument{4 * size})});
    for (std::size_t group = 0; group < 3; ++group) {
      const int* first = &in[group * size];
      EXPECT_EQ(out[group], std::accumulate(first, first + size, 0)) << size;
    }
  }
}

TEST_P(Barriers, KeepValuesAndArraysAcrossABackEdge) {
  Rig rig(R"(
    kernel void k(global int* out, int rounds) {
      local int ring[20];
      int i = get_local_id(0), a = i, b = 1, total = 0, seen[5] = {0};
      for (int r = 0; r < rounds; ++r) {
        ring[i] = a;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = b + r;
        b = ring[(i + 1) % 20];
        seen[b % 5] += 1;
        total += 3;
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      out[i] = a + 100 * b + 10000 * seen[i % 5] + 1000000 * total;
    })",
          GetParam());
  for (const int rounds : {0, 1, 6}) {
    std::vector<int> a = counting(20);
    std::vector<int> b(20, 1);
    std::vector<int> seen(20);
    for (int r = 0; r < rounds; ++r) {
      const std::vector<int> ring = a;
      for (int i = 0; i < 20; ++i) {
        a[i] = b[i] + r;
        b[i] = ring[(i + 1) % 20];
        seen[i] += b[i] % 5 == i % 5 ? 1 : 0;
      }
    }
    std::vector<int> out(20);
    rig.launch(line(20, 20), {out, rounds});
    for (int i = 0; i < 20; ++i) {
      EXPECT_EQ(out[i], a[i] + 100 * b[i] + 10000 * seen[i] + 3000000 * rounds) << rounds;
    }
  }
}

TEST_P(Barriers, LoopsHaveSeveralExitsOrAreNeverEntered) {
  // The limit is the same for a whole group, but the compiler cannot know that.
  for (const char* index : {"get_group_id(0)", "get_global_id(0) / 24"}) {
    Rig rig(R"(
      kernel void k(global const int* limits, global int* out) {
        local int count;
        int limit = limits[INDEX], i = get_global_id(0);
        if (get_local_id(0) == 23) count = 0;
        out[i] = -1;
        for (int r = 0; r < limit; ++r) {
          barrier(CLK_LOCAL_MEM_FENCE);
          int now = count;
          if (now == 4 && limit == 9) return;
          out[i] = now;
          barrier(CLK_LOCAL_MEM_FENCE);
          if (now == 6) break;
          if (get_local_id(0) == r) count = now + 1;
        }
        out[i] += 100;
      })",
            GetParam(), fmt::format("-D 'INDEX={}'", index));
    std::vector<int> limits{0, 3, 9, 20};
    std::vector<int> out(96);
    rig.launch(line(96, 24), {limits, out});
    const std::vector<int> expected{99, 102, 3, 106};
    for (int i = 0; i < 96; ++i) EXPECT_EQ(out[i], expected[i / 24]) << index << i;
  }
}

TEST_P(Barriers, ItemsThatReturnedAreNotWaitedFor) {
  Rig rig(R"(
    kernel void k(global int* out, int n) {
      local int s[64];
      int i = get_local_id(0);
      if (i >= n) return;
      s[i] = i;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = s[n - 1 - i];
    })",
          GetParam());
  std::vector<int> out(37);
  rig.launch(line(64, 64), {out, 37});
  for (int i = 0; i < 37; ++i) EXPECT_EQ(out[i], 36 - i);
}

TEST_P(Barriers, TransposeTilesInThreeDimensions) {
  Rig rig(R"(
    kernel void k(global const int* in, global int* out) {
      local int tile[2][6][6];
      size_t x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
      size_t at = (get_global_id(2) * 12 + get_global_id(1)) * 18 + get_global_id(0);
      tile[z][y][x] = in[at];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[at] = tile[1 - z][x][y];
    })",
          GetParam());
  std::vector<int> in = counting(18 * 12 * 4);
  std::vector<int> out(in.size());
  rig.launch({3, {}, {18, 12, 4}, {{6, 6, 2}}}, {in, out});
  for (int at = 0; at < 18 * 12 * 4; ++at) {
    const int x = at % 18;
    const int y = at / 18 % 12;
    EXPECT_EQ(out[at], (((at / 216) ^ 1) * 12 + y / 6 * 6 + x % 6) * 18 + x / 6 * 6 + y % 6);
  }
}

TEST_P(Barriers, VolatileLocalMemoryRunsInLockStep) {
  const std::vector<std::pair<std::string, int>> bodies{
      {"if (i < 32) { s[i] += s[i + 32]; s[i] += s[i + 16]; s[i] += s[i + 8];"
       "              s[i] += s[i + 4]; s[i] += s[i + 2]; s[i] += s[i + 1]; }",
       0},
      {"for (int gap = n / 2; gap > 0; gap /= 2) if (i < gap) s[i] += s[i + gap];", 0},
      {"for (int gap = 1; gap < n; gap *= 2) if (i >= gap) s[i] += s[i - gap];", 63},
      {"for (int gap = n / 2; gap > 0; gap /= 2) if (i >= gap) s[i] += s[i - gap];", 63},
      {"for (int gap = n / 2; gap > i; gap /= 2) s[i] += s[i + gap];", 0},
      {"for (int turn = 0; turn < n; ++turn) if (63 - turn == i && i > 0) s[i - 1] += s[i];", 0},
      {"if (i == 40) s[40] = 62; if (i == 50) s[50] += s[40]; if (i == 0) s[0] += s[50];", 0},
      {"if (i == 63) s[63] = 64; if (i == 0) s[0] = s[63];", 0},
  };
  for (const auto& [body, result_at] : bodies) {
    Rig rig(fmt::format(R"(
      kernel void k(global int* out, int n) {{
        local int memory[64];
        volatile local int* s = memory;
        int i = get_local_id(0);
        s[i] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        {}
        if (i == {}) out[get_group_id(0)] = s[i];
      }})",
                        body, result_at),
            GetParam());
    std::vector<int> out(2);
    rig.launch(line(128, 64), {out, 64});
    EXPECT_EQ(out, std::vector<int>(2, 64)) << body;
  }
}

TEST_P(Barriers, PrivateArraysMayOutgrowAStack) {
  Rig rig(R"(
    kernel void k(global int* out, int step) {
      int big[3000000];
      int i = get_global_id(0);
      for (int at = 0; at < 3000000; at += step) big[at] = at + i;
      if (SYNC) barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = big[i * step];
    })",
          GetParam(), GetParam().lanes == 1 ? "-DSYNC=0" : "-DSYNC=1");
  std::vector<int> out(6);
  rig.launch(line(6, 3), {out, 500000});
  for (int i = 0; i < 6; ++i) EXPECT_EQ(out[i], 500001 * i);
}

TEST_P(Barriers, AsynchronousCopiesFillLocalMemory) {
  Rig rig(R"(
    kernel void k(global int* data, int which) {
      local int s[40];
      event_t done[2];
      done[which] = async_work_group_copy(s, data + 40 * get_group_id(0), 40, 0);
      wait_group_events(1, done + which);
      data[get_global_id(0)] = s[39 - get_local_id(0)];
    })",
          GetParam());
  std::vector<int> data = counting(80);
  rig.launch(line(80, 40), {data, 1});
  for (int i = 0; i < 80; ++i) EXPECT_EQ(data[i], i / 40 * 40 + 39 - i % 40);
}

}  // namespace
}  // namespace surefoot::testing
