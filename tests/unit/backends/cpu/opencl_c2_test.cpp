// What OpenCL C 2.0 adds to the language, against the host's own arithmetic.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <random>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

using Sizes = std::array<std::uint64_t, 3>;

class OpenClC2 : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, OpenClC2, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(OpenClC2, BlocksAreCalledWithWhatTheyCaptured) {
  Rig rig(R"(
    int (^const twice)(int) = ^(int x) { return 2 * x; };
    kernel void k(global int* out) {
      int i = get_global_id(0), base = 100 * i;
      int (^add_base)(int) = ^(int x) { return x + base + (int)get_local_id(0); };
      base = -1;
      out[i] = add_base(twice(i)) + ^{ return 7; }();
    })",
          GetParam(), "-cl-std=CL2.0");
  std::vector<int> out(40);
  rig.launch(line(40, 10), {out});
  for (int i = 0; i < 40; ++i) EXPECT_EQ(out[i], 102 * i + i % 10 + 7);
}

TEST_P(OpenClC2, GenericPointersKnowTheirAddressSpaces) {
  Rig rig(R"(
    int variable;
    int kind(const int* p) {
      return (to_global(p) == p) + 2 * (to_local(p) == p) + 4 * (to_private(p) == p) +
             8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
    }
    kernel void k(global int* out, local int* given) {
      local int declared[24];
      int own[3], i = get_global_id(0), l = get_local_id(0);
      int* places[] = {out + 3 * i, declared + l, own + i % 3, given + l, &variable};
      int* chosen = places[i % 5];
      if (chosen != &variable) *chosen = i;
      if (WAITS) barrier(CLK_LOCAL_MEM_FENCE);
      out[3 * i] = chosen != &variable ? *chosen : i;
      out[3 * i + 1] = kind(chosen);
      out[3 * i + 2] = kind(out) + 100 * kind(given) + 10000 * kind(own);
    })",
          GetParam(), fmt::format("{} -DWAITS={}", opencl_c_3, GetParam().lanes != 1 ? 1 : 0));
  std::vector<int> out(3 * 96);
  rig.launch(line(96, 24), {out, Argument(LocalArgument{96})});
  for (int i = 0; i < 96; ++i) {
    EXPECT_EQ(out[3 * i], i);
    EXPECT_EQ(out[3 * i + 1], (std::array{1, 10, 4, 10, 1}[i % 5])) << i;
    EXPECT_EQ(out[3 * i + 2], 41001);
  }
}

TEST_P(OpenClC2, AtomicsUpdateGlobalAndLocalMemory) {
  Rig rig(R"(
    void add(volatile atomic_float* sum, float term) {
      float old = atomic_load_explicit(sum, memory_order_relaxed);
      while (!atomic_compare_exchange_weak(sum, &old, old + term)) {}
    }
    kernel void k(global atomic_int* n, global atomic_ulong* wide, global atomic_float* sum,
                  global int* tickets, global int* highest) {
      local atomic_uint in_group;
      int i = get_global_id(0);
      if (get_local_id(0) == 0) atomic_init(&in_group, 0);
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      tickets[i] = atomic_fetch_sub(n, 1);
      atomic_fetch_min_explicit(n + 1, 50 - i, memory_order_relaxed, memory_scope_device);
      atomic_fetch_xor_explicit(n + 2, i * i, memory_order_acq_rel);
      if (!atomic_flag_test_and_set((global atomic_flag*)(n + 3))) atomic_fetch_add(n + 4, 1);
      atomic_fetch_max(wide, (ulong)i << 55);
      highest[i] = atomic_fetch_max(&in_group, i * 7 % 40);
      if (i % 3 == 0) add(sum, i);
      atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
      work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
      atomic_store_explicit(n + 5, atomic_load(&in_group), memory_order_release);
    })",
          GetParam(), opencl_c_3);
  constexpr int items = 400;
  std::vector<int> n{items - 1, 0, 0, 0, 0, 0};
  std::vector<std::uint64_t> wide(1);
  std::vector<float> sum(1);
  std::vector<int> tickets(items);
  std::vector<int> highest(items);
  rig.launch(line(items, 40), {n, wide, sum, tickets, highest});
  int squares = 0;
  for (int i = 0; i < items; ++i) squares ^= i * i;
  EXPECT_EQ(n, (std::vector{-1, 51 - items, squares, 1, 1, 39}));
  EXPECT_EQ(wide[0], std::uint64_t{items - 1} << 55);
  EXPECT_EQ(sum[0], 3 * 133 * 134 / 2);
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, counting(items));
  for (int i = 0, most = 0; i < 40; most = std::max(most, i++ * 7 % 40))
    EXPECT_EQ(highest[i], most) << i;
}

TEST_P(OpenClC2, AnExchangeThatSucceedsLeavesTheExpectedValueAlone) {
  // Here the two are one word, so a store would undo the exchange.
  Rig rig(R"(
    kernel void k(global int* words) {
      global int* word = words + get_global_id(0);
      atomic_compare_exchange_strong((global atomic_int*)word, word, *word + 100);
    })",
          GetParam(), opencl_c_3);
  std::vector<int> words = counting(20);
  rig.launch(line(20), {words});
  for (int i = 0; i < 20; ++i) EXPECT_EQ(words[i], i + 100);
}

TEST_P(OpenClC2, SpinLocksOfFlagsLetEveryItemThrough) {
  Rig rig(R"(
    kernel void k(global atomic_flag* lock, global int* count) {
      while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire)) {}
      ++*count;
      atomic_flag_clear_explicit(lock, memory_order_release);
    })",
          GetParam(), opencl_c_3);
  std::vector<int> lock(1);
  std::vector<int> count(1);
  rig.launch(line(2048, 64), {lock, count});
  EXPECT_EQ(count[0], 2048);
}

template <typename T>
void check_work_group_functions(const Mode& mode, const std::string& type) {
  Rig rig(R"(
    kernel void k(global const T* in, global T* out) {
      size_t i = get_global_linear_id();
      T x = in[i];
      out += 7 * i;
      out[0] = work_group_reduce_add(x);
      out[1] = work_group_reduce_min(x);
      out[2] = work_group_scan_exclusive_max(x);
      T sum = 0;
      for (int round = 0; round < get_work_dim(); ++round) sum += work_group_scan_inclusive_add(x);
      out[3] = sum;
      out[4] = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1,
                                    get_local_size(2) - 1);
      out[5] = work_group_any(x == 40 ? -2 : 0) != 0;
      out[6] = work_group_all(x != 41 ? 2 : 0) != 0;
    })",
          mode, fmt::format("{} -DT={}", opencl_c_3, type));
  std::mt19937 random(1);
  for (const Grid& grid : {line(150, 64), Grid{3, {1, 2, 3}, {10, 6, 4}, Sizes{5, 3, 2}}}) {
    std::vector<T> in(grid.global[0] * grid.global[1] * grid.global[2]);
    for (T& x : in) x = static_cast<T>(static_cast<int>(random() % 100) - 50);
    std::vector<T> out(7 * in.size());
    rig.launch(grid, {in, out});
    for (const std::vector<std::size_t>& members : groups_of(grid)) {
      std::vector<T> terms;
      terms.reserve(members.size());
      for (const std::size_t i : members) terms.push_back(in[i]);
      using Limits = std::numeric_limits<T>;
      T most = Limits::has_infinity ? -Limits::infinity() : Limits::min();
      T sum = 0;
      for (const std::size_t i : members) {
        sum += in[i];
        const std::vector<T> expected{std::accumulate(terms.begin(), terms.end(), T{}),
                                      std::ranges::min(terms),
                                      most,
                                      sum * static_cast<T>(grid.dimensions),
                                      terms.back(),
                                      static_cast<T>(std::ranges::count(terms, 40) != 0),
                                      static_cast<T>(std::ranges::count(terms, 41) == 0)};
        ASSERT_EQ(std::vector(&out[7 * i], &out[7 * i] + 7), expected) << type << " item " << i;
        most = std::max(most, in[i]);
      }
    }
  }
}

TEST_P(OpenClC2, WorkGroupFunctionsOfIntegers) {
  check_work_group_functions<std::int32_t>(GetParam(), "int");
}

TEST(OpenClC2Types, WorkGroupFunctionsOfOtherTypes) {
  check_work_group_functions<std::uint64_t>({}, "ulong");
  check_work_group_functions<float>({}, "float");
  check_work_group_functions<double>({.stand_in = {.warp_width = 32}}, "double");
}

TEST_P(OpenClC2, GroupsAtTheEdgesMayBeSmaller) {
  Rig rig(R"(
    kernel void k(global ulong* out) {
      local int members;
      if (get_local_linear_id() == 0) members = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_inc(&members);
      barrier(CLK_LOCAL_MEM_FENCE);
      out += 5 * get_global_linear_id();
      for (int axis = 0; axis < 3; ++axis) {
        out[axis] = get_local_id(axis) | get_local_size(axis) << 8 | get_group_id(axis) << 16 |
                    get_enqueued_local_size(axis) << 24 | get_num_groups(axis) << 32;
      }
      out[3] = members;
      out[4] = get_local_linear_id();
    })",
          GetParam(), opencl_c_3);
  for (const Grid& grid : {line(1000, 32), line(5, 32), Grid{2, {}, {64, 7, 1}, Sizes{16, 3, 1}},
                           Grid{3, {9, 8, 7}, {37, 5, 7}, Sizes{16, 2, 3}}}) {
    std::vector<std::uint64_t> out(5 * grid.global[0] * grid.global[1] * grid.global[2]);
    rig.launch(grid, {out});
    for (const std::vector<std::size_t>& members : groups_of(grid)) {
      for (std::size_t place = 0; place < members.size(); ++place) {
        const std::size_t i = members[place];
        std::vector<std::uint64_t> expected;
        for (std::size_t axis = 0, rest = i; axis < 3; rest /= grid.global[axis++]) {
          const std::uint64_t all = grid.global[axis];
          const std::uint64_t whole = (*grid.local)[axis];
          const std::uint64_t group = rest % all / whole;
          expected.push_back(rest % all % whole | std::min(whole, all - group * whole) << 8 |
                             group << 16 | whole << 24 | (all + whole - 1) / whole << 32);
        }
        expected.insert(expected.end(), {members.size(), place});
        ASSERT_EQ(std::vector(&out[5 * i], &out[5 * i] + 5), expected) << i;
      }
    }
  }
}

TEST_P(OpenClC2, CountsTrailingZeros) {
  Rig rig(R"(
    kernel void k(global const ulong* in, global int* out) {
      ulong x = in[get_global_id(0)];
      vstore4((int4)(ctz(x), ctz((int2)x).y, ctz((ushort)x), ctz((char)x)), get_global_id(0), out);
    })",
          GetParam(), opencl_c_3);
  std::vector<std::uint64_t> in{0};
  for (int bit = 0; bit < 64; ++bit) in.push_back(std::uint64_t{0xd5} << bit);
  std::vector<int> out(4 * in.size());
  rig.launch(line(in.size()), {in, out});
  for (std::size_t i = 0; i < in.size(); ++i) {
    for (int type = 0; type < 4; ++type)
      EXPECT_EQ(out[4 * i + type], std::min(std::countr_zero(in[i]), 64 >> type)) << i;
  }
}

}  // namespace
}  // namespace surefoot::testing
