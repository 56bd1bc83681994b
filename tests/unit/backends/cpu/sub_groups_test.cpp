// Sub-groups against a model on the host, as vector code and as scalar code.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "unit/backends/cpu/rig.hpp"
#include "unit/compiler/support.hpp"

namespace surefoot::testing {
namespace {

using Sizes = std::array<std::uint64_t, 3>;
using Items = std::vector<std::size_t>;

struct Variant {
  const char* name;
  Mode mode;
  unsigned size;
  const char* attribute = "";
};

std::vector<Variant> variants() {
  return {{"Vector", {}, 16},
          {"Scalar", {.lanes = 1}, 16},
          {"OtherWidthAskedFor", {.lanes = 4, .target = os::targets().front()}, 16},
          {"Required", {}, 4, "__attribute__((intel_reqd_sub_group_size(4)))"},
          {"WarpsOf64", {.stand_in = {.warp_width = 64}}, 64},
          {"ScalarWithinWarps",
           {.lanes = 1, .stand_in = {.warp_width = 32, .sub_group_sizes = {{"k", 8}}}},
           8}};
}

class SubGroups : public ::testing::TestWithParam<Variant> {
 protected:
  static Rig rig_for(const std::string& kernel, const std::string& options = "") {
    return Rig(GetParam().attribute + kernel, GetParam().mode,
               fmt::format("{} {}", opencl_c_3, options));
  }

  /// The global linear ids of each sub-group's items.
  static std::vector<Items> sub_groups_of(const Grid& grid) {
    std::vector<Items> all;
    for (const Items& members : groups_of(grid)) {
      for (std::size_t at = 0; at < members.size(); ++at) {
        if (at % GetParam().size == 0) all.emplace_back();
        all.back().push_back(members[at]);
      }
    }
    return all;
  }
};
INSTANTIATE_TEST_SUITE_P(, SubGroups, ::testing::ValuesIn(variants()),
                         [](const auto& info) { return info.param.name; });

std::vector<int> random_numbers(std::size_t count) {
  std::mt19937 random(1);
  std::vector<int> numbers(count);
  for (int& number : numbers) number = static_cast<int>(random() % 200) - 100;
  return numbers;
}

TEST_P(SubGroups, AreRunsOfLinearIdsInGroupsOfAnyShape) {
  Rig rig = rig_for(R"(
    kernel void k(global int* out) {
      int i = get_global_linear_id(), items = get_local_size(0) * get_local_size(1) * get_local_size(2);
      int whole = get_max_sub_group_size();
      vstore8((int8)(get_sub_group_local_id(), get_sub_group_size(),
                     min(sub_group_ballot_bit_count((uint4)~0U),
                         sub_group_ballot_find_msb((uint4)~0U) + 1),
                     get_sub_group_id() == get_local_linear_id() / whole,
                     get_num_sub_groups() == (items + whole - 1) / whole,
                     get_enqueued_num_sub_groups(), sub_group_broadcast(i, 0),
                     sub_group_reduce_add(i)), i, out);
    })");
  const int size = static_cast<int>(GetParam().size);
  for (const Grid& grid : {line(250, 100), Grid{3, {3, 2, 1}, {12, 7, 6}, Sizes{5, 7, 3}},
                           Grid{2, {}, {64, 4, 1}, Sizes{64, 2, 1}}}) {
    const auto& [x, y, z] = *grid.local;
    std::vector<int> out(8 * grid.global[0] * grid.global[1] * grid.global[2]);
    rig.launch(grid, {out});
    for (const Items& items : sub_groups_of(grid)) {
      const std::size_t sum = std::accumulate(items.begin(), items.end(), std::size_t{0});
      for (int lane = 0; const std::size_t i : items) {
        const std::vector<int> expected{lane++,
                                        static_cast<int>(items.size()),
                                        size,
                                        1,
                                        1,
                                        static_cast<int>(x * y * z + size - 1) / size,
                                        static_cast<int>(items.front()),
                                        static_cast<int>(sum)};
        ASSERT_EQ(std::vector(&out[8 * i], &out[8 * i] + 8), expected) << "item " << i;
      }
    }
  }
}

TEST_P(SubGroups, CombineTheItemsThatAreActive) {
  // Each item takes part in the rounds below its count, and in the arm that its sign chooses.
  Rig rig = rig_for(R"(
    kernel void k(global const int* in, global long* out) {
      int i = get_global_id(0), x = in[i];
      out += 8 * i;
      for (int round = 0; round < (x & 3); ++round) {
        if (x < 0) {
          out[0] += sub_group_non_uniform_scan_exclusive_add((float)x);
          out[1] += sub_group_non_uniform_reduce_min((char)x);
        } else {
          out[0] += sub_group_non_uniform_scan_exclusive_add((float)x);
          out[1] += sub_group_non_uniform_reduce_min((char)x);
          out[2] ^= as_long(sub_group_ballot(x & 4).xy);
        }
        out[3] += sub_group_broadcast_first(x) + 1000 * sub_group_elect();
        out[4] += sub_group_clustered_reduce_xor(x, 4);
        out[5] += sub_group_non_uniform_scan_inclusive_max((ulong)x);
        out[6] += sub_group_non_uniform_all(x > -90) + 10 * sub_group_non_uniform_any(x > 90);
        out[7] += sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0));
      }
    })");
  const Grid grid = line(300, 150);
  std::vector<int> in = random_numbers(300);
  std::vector<std::uint64_t> out(8 * in.size());
  rig.launch(grid, {in, out});
  for (const Items& items : sub_groups_of(grid)) {
    for (const std::size_t i : items) {
      std::vector<std::uint64_t> expected(8);
      for (int round = 0; round < (in[i] & 3); ++round) {
        Items active = items;
        std::erase_if(active, [&](std::size_t other) { return (in[other] & 3) <= round; });
        int least = in[i];
        int cluster = 0;
        std::uint64_t most = 0;
        for (const std::size_t other : active) {
          const int x = in[other];
          const std::size_t lane = other - items.front();
          if ((x < 0) == (in[i] < 0)) {
            expected[0] += other < i ? x : 0;
            least = std::min(least, x);
            expected[2] ^= static_cast<std::uint64_t>(x >= 0 && (x & 4) != 0) << lane;
          }
          if (lane / 4 == (i - items.front()) / 4) cluster ^= x;
          if (other <= i) most = std::max<std::uint64_t>(most, x);
          expected[7] += other < i && x > 0 ? 1 : 0;
        }
        expected[1] += least;
        expected[3] += in[active.front()] + (active.front() == i ? 1000 : 0);
        expected[4] += cluster;
        expected[5] += most;
        expected[6] += (std::ranges::all_of(active, [&](auto j) { return in[j] > -90; }) ? 1 : 0) +
                       (std::ranges::any_of(active, [&](auto j) { return in[j] > 90; }) ? 10 : 0);
      }
      ASSERT_EQ(std::vector(&out[8 * i], &out[8 * i] + 8), expected) << "item " << i;
    }
  }
}

TEST_P(SubGroups, ExchangeValuesOfEverySize) {
  Rig rig = rig_for(R"(
    kernel void k(global const int* in, global int* out) {
      int i = get_global_id(0), x = in[i], lane = get_sub_group_local_id();
      int last = get_max_sub_group_size() - 1;
      int up = sub_group_shuffle_up((short)x, 2), down = sub_group_shuffle_down((float)x, 1);
      vstore8((int8)(sub_group_shuffle(x, x & last), sub_group_shuffle_xor((long)x << 32, 3) >> 32,
                     lane >= 2 ? up : 0, lane < last ? down : 0, sub_group_rotate((double)x, -3),
                     sub_group_clustered_rotate((char)x, 1, 4),
                     sub_group_broadcast((int3)(0, 0, x), last).z,
                     sub_group_ballot_bit_count(get_sub_group_gt_mask())), i, out);
    })");
  std::vector<int> in = random_numbers(256);
  std::vector<int> out(8 * in.size());
  rig.launch(line(256, 128), {in, out});
  const int size = static_cast<int>(GetParam().size);
  for (int i = 0; i < 256; ++i) {
    const int lane = i % size;
    const auto at = [&](int source) { return in[i - lane + (source & (size - 1))]; };
    const std::vector<int> expected{at(in[i]),
                                    at(lane ^ 3),
                                    lane >= 2 ? at(lane - 2) : 0,
                                    lane < size - 1 ? at(lane + 1) : 0,
                                    at(lane - 3),
                                    at(lane / 4 * 4 + (lane + 1) % 4),
                                    at(size - 1),
                                    size - 1 - lane};
    ASSERT_EQ(std::vector(&out[8 * i], &out[8 * i] + 8), expected) << "item " << i;
  }
}

TEST_P(SubGroups, BarriersOrderMemoryWithinThemAndAcrossTheGroup) {
  Rig rig = rig_for(R"(
    kernel void k(global int* data, local int* totals) {
      int i = get_global_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size();
      int next = data[i - lane + (lane + 1) % size];
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
      data[i] = next;
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
      int sum = sub_group_scan_inclusive_add(data[i - lane + (lane + size - 1) % size]);
      if (lane == size - 1) totals[get_sub_group_id()] = sum;
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      for (int before = 0; before < get_sub_group_id(); ++before) sum += totals[before];
      data[i] = sum;
    })");
  std::vector<int> data = random_numbers(270);
  std::vector<int> expected(data.size());
  for (std::size_t first = 0; first < data.size(); first += 135)
    std::partial_sum(&data[first], &data[first] + 135, &expected[first]);
  rig.launch(line(270, 135), {data, Argument(LocalArgument{4 * 135})});
  EXPECT_EQ(data, expected);
}

TEST_P(SubGroups, MayWaitForLaterOnes) {
  Rig rig = rig_for(R"(
    kernel void k(global atomic_int* turn, global int* order) {
      int own = get_num_sub_groups() - 1 - get_sub_group_id();
      while (sub_group_any(atomic_load(turn) != own)) {}
      order[get_global_id(0)] = own;
      if (get_sub_group_local_id() == 0) atomic_store(turn, own + 1);
    })",
                    "-w");
  if (GetParam().mode.stand_in.warp_width > GetParam().size)
    GTEST_SKIP() << "the sub-groups of one warp never part";
  std::vector<int> turn(1);
  std::vector<int> order(192);
  rig.launch(line(192, 192), {turn, order});
  EXPECT_EQ(turn[0], 192 / GetParam().size);
  EXPECT_EQ(order.front(), turn[0] - 1);
}

TEST_P(SubGroups, MeetAgainAfterContinue) {
  // The second start may wait for another sub-group, which puts vector code in lock step too.
  for (const char* start : {"", "while (atomic_add(out + 64, 0) != 0) {}"}) {
    Rig rig = rig_for(R"(
      kernel void k(global int* out, int rounds) {
        int lane = get_sub_group_local_id(), round = 0, result = 0;
        START
        while (round < rounds) {
          ++round;
          if (lane == 0 && round == 1) continue;
          for (int j = 0; j < rounds; ++j) result += round * sub_group_non_uniform_reduce_add(1);
        }
        out[get_global_id(0)] = result;
      })",
                      fmt::format("-D 'START={}'", start));
    std::vector<int> out(65);
    rig.launch(line(64, 64), {out, 2});
    const int size = static_cast<int>(GetParam().size);
    for (int i = 0; i < 64; ++i)
      ASSERT_EQ(out[i], (i % size == 0 ? 0 : 2 * (size - 1)) + 4 * size) << i << start;
  }
}

TEST_P(SubGroups, TheirItemsMayTakeLocks) {
  const char* by_store = "atomic_xchg(lock, 0);";
  for (const auto& [take, release] : std::vector<std::pair<const char*, const char*>>{
           {"while (atomic_or(lock, bit) & bit) {}", "atomic_and(lock, ~bit);"},
           {"while (atomic_xchg(lock, i + 1)) {}", by_store},
           {"while (atomic_cmpxchg(lock, 0, i + 1)) {}", by_store},
           {"again: if (atomic_max(lock, 1)) goto again;", by_store},
           {"while (atomic_inc(lock)) {}", by_store},
           {"while (atomic_inc(lock)) atomic_dec(lock);", "atomic_dec(lock);"},
           {"for (;;) { while (atomic_or(lock, 0)) {} if (!atomic_xchg(lock, 1)) break; }",
            by_store},
           {"int old; do old = *lock & ~bit; while (atomic_cmpxchg(lock, old, old | bit) != old);",
            "atomic_and(lock, ~bit);"},
           {"int old; do old = *lock; while (old || atomic_cmpxchg(lock, old, 1) != old);",
            by_store},
           {"int own = atomic_inc(lock + 1); while (atomic_add(lock, 0) != own) {}",
            "atomic_inc(lock);"},
           {"int own = i % 2 ? atomic_inc(lock + 1) : atomic_add(lock + 1, 1); while (*lock < own) "
            "{}",
            "atomic_xchg(lock, own + 1);"},
           {"int own = atomic_add(lock, 1 << 16) >> 16; while ((*lock & 0xffff) != own) {}",
            "atomic_inc(lock);"},
       }) {
    Rig rig = rig_for(R"(
      kernel void k(volatile global int* lock, volatile global int* counts, global int* sizes) {
        int i = get_global_id(0), bit = 1 << i % 2;
        TAKE
        counts[i % 2] += 1;
        RELEASE
        sizes[i] = sub_group_reduce_add(1);
      })",
                      fmt::format("-D 'TAKE={}' -D 'RELEASE={}'", take, release));
    std::vector<int> lock(2);
    std::vector<int> counts(2);
    std::vector<int> sizes(128);
    rig.launch(line(128, 128), {lock, counts, sizes});
    EXPECT_EQ(counts, (std::vector{64, 64})) << take;
    EXPECT_EQ(sizes, std::vector<int>(128, GetParam().size)) << take;
  }
}

TEST(SubGroupCode, SumsHaveTheSameBitsInScalarCodeAndOnEveryTarget) {
  std::mt19937 random(1);
  std::vector<float> in(64);
  for (float& x : in) x = std::normal_distribution<float>()(random);
  std::vector<std::vector<float>> results;
  for (const Mode& mode : {Mode{}, Mode{.lanes = 1}, Mode{.target = os::targets().front()}}) {
    Rig(R"(
      kernel void k(global const float* in, global float2* out) {
        float x = in[get_global_id(0)];
        out[get_global_id(0)] = (float2)(sub_group_reduce_add(x), sub_group_scan_inclusive_add(x));
      })",
        mode)
        .launch(line(64, 64), {in, results.emplace_back(128)});
    EXPECT_TRUE(mentions(Rig::summary(), mode.lanes == 1 ? "scalar" : "16 lanes"));
    EXPECT_EQ(results.back(), results.front());
  }
  EXPECT_NEAR(results[0][0], std::accumulate(in.begin(), in.begin() + 16, 0.0), 1e-5);
}

TEST(SubGroupCode, AKernelThatCannotBeVectorisedKeepsItsSubGroups) {
  Rig rig(R"(
    kernel void k(global atomic_flag* lock, global int* total) {
      int sum = sub_group_reduce_add((int)get_global_id(0));
      if (get_sub_group_local_id() % 8 != 0) return;
      while (atomic_flag_test_and_set(lock)) {}
      total[0] += sum;
      total[1] += get_sub_group_size() == 16;
      atomic_flag_clear(lock);
    })",
          {}, opencl_c_3);
  std::vector<int> lock(1);
  std::vector<int> total(2);
  rig.launch(line(512, 64), {lock, total});
  EXPECT_EQ(total, (std::vector{511 * 512, 64}));
  EXPECT_TRUE(mentions(Rig::summary(), "sub-groups in lock step"));
}

TEST(SubGroupCode, ASizeThatTheEngineLacksFailsOnlyKernelsThatUseIt) {
  const auto log_of = [](const std::string& value, unsigned size) -> std::string {
    try {
      const Rig rig(fmt::format("kernel void k(global int* p) {{ *p = {}; }}", value),
                    {.stand_in = {.sub_group_sizes = {{"k", size}}}});
      return "built";
    } catch (const std::exception& error) {
      return error.what();
    }
  };
  EXPECT_TRUE(mentions(log_of("get_sub_group_id()", 0), "no fixed size"));
  EXPECT_TRUE(mentions(log_of("sub_group_all(*p)", 24), "24 items"));
  EXPECT_EQ(log_of("1", 0), "built");
}

}  // namespace
}  // namespace surefoot::testing
