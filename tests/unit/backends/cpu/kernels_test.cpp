#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

class Kernels : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Kernels, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Kernels, GuardedAccessesStopAtABuffersEnd) {
  Rig rig(R"(
    kernel void k(global const int* in, global int* out, uint n) {
      uint i = get_global_id(0);
      if (i < n) out[i] = in[i] + (i > 0 ? in[i - 1] : 7) + in[n - 1 - i];
    })",
          GetParam());
  for (const int size : {1, 7, 16, 33, 1009}) {
    for (const int global : {size, (size + 63) / 64 * 64}) {
      std::vector<int> in = counting(size);
      std::vector<int> out(size);
      rig.launch(line(global), {in, out, size});
      for (int i = 0; i < size; ++i) ASSERT_EQ(out[i], size - 1 + (i > 0 ? i - 1 : 7)) << size;
    }
  }
}

TEST_P(Kernels, ARealThatIsOutOfRangeHasOneIntegerWhetherOrNotItIsAConstant) {
  struct Case {
    const char* conversion;
    float real;
    std::int64_t wanted;
  };
  for (const auto& [conversion, real, wanted] :
       std::vector<Case>{{"(uchar)", 300, 44},
                         {"convert_uchar", -3, 253},
                         {"(uchar)", 1e10F, 0},
                         {"(short)", 1e10F, 0},
                         {"(uint)(ushort)", 70'000, 4464},
                         {"(char)(half)", 200, -56},
                         {"(int)", 1e30F, 0x7fffff80},
                         {"(int)(double)", 1e30F, INT32_MAX},
                         {"convert_int_rte", -1e30F, INT32_MIN},
                         {"(int)sqrt", -1, INT32_MIN},
                         {"(uint)", 5e9F, 0xffffff00},
                         {"(uint)", -3, 0},
                         {"(long)", -1e30F, INT64_MIN},
                         {"(ulong)", -1, 0}}) {
    Rig rig(fmt::format(R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global const float* in, global long* out) {{
        int i = get_global_id(0);
        float known = {1:e}f;
        out[2 * i] = {0}(in[i]);
        out[2 * i + 1] = {0}(known);
      }})",
                        conversion, real),
            GetParam());
    std::vector in(32, real);
    std::vector<std::int64_t> out(64, 1);
    rig.launch(line(32), {in, out});
    EXPECT_EQ(out, std::vector(64, wanted)) << conversion << ' ' << real;
  }
}

TEST_P(Kernels, AnAtomicExtremeReturnsTheOldValueWhetherOrNotItChangesIt) {
  Rig rig(R"(
    kernel void k(global int* low, global uint* high, global int* old) {
      int i = get_global_id(0);
      old[i] = atomic_min(low + i, 20 - i) + atomic_max(high + i, (uint)(i - 30));
    })",
          GetParam());
  std::vector low(64, -5);
  std::vector high(64, 7U);
  std::vector<int> old(64);
  rig.launch(line(64), {low, high, old});
  EXPECT_EQ(old, std::vector(64, 2));
  for (int i = 0; i < 64; ++i) {
    EXPECT_EQ(low[i], std::min(-5, 20 - i));
    EXPECT_EQ(high[i], std::max<unsigned>(7, i - 30));
  }
}

TEST_P(Kernels, WorkItemFunctionsDescribeTheGrid) {
  Rig rig(R"(
    kernel void k(global ulong* out, uint d) {
      size_t at = 0;
      for (int a = 2; a >= 0; --a) at = at * get_global_size(a) + get_global_id(a) - get_global_offset(a);
      global ulong* o = out + 8 * at;
      o[0] = get_global_id(d); o[1] = get_local_id(d); o[2] = get_group_id(d);
      o[3] = get_global_size(d); o[4] = get_local_size(d); o[5] = get_num_groups(d);
      o[6] = get_global_offset(d); o[7] = get_work_dim();
    })",
          GetParam());
  using Row = std::vector<std::uint64_t>;
  for (const std::uint64_t far : {std::uint64_t{5}, (std::uint64_t{1} << 32) - 3}) {
    const Grid grid{3, {far, 6, 7}, {20, 6, 4}, {{10, 3, 2}}};
    for (unsigned d = 0; d < 4; ++d) {
      Row out(8 * 480);
      rig.launch(grid, {out, d});
      for (std::uint64_t at = 0; at < 480; ++at) {
        Row expected{0, 0, 0, 1, 1, 1, 0, 3};
        if (d < 3) {
          const std::uint64_t id = std::array{at % 20, at / 20 % 6, at / 120}[d];
          const std::uint64_t local = (*grid.local)[d];
          expected = {id + grid.offset[d],    id % local,     id / local, grid.global[d], local,
                      grid.global[d] / local, grid.offset[d], 3};
        }
        ASSERT_EQ(Row(out.data() + 8 * at, out.data() + 8 * at + 8), expected) << d << " " << at;
      }
    }
  }
}

TEST_P(Kernels, EachItemOfAGridRunsOnce) {
  Rig rig(R"(
    kernel void k(global int* out) {
      out[((get_global_id(2) - 3) * get_global_size(1) + get_global_id(1) - 2) * get_global_size(0)
          + get_global_id(0) - 1] += 1;
    })",
          GetParam());
  using Sizes = std::array<std::uint64_t, 3>;
  for (const Sizes size : {Sizes{1, 1, 1}, {1, 50, 3}, {37, 5, 3}, {64, 64, 2}, {100003, 1, 1}}) {
    std::vector<int> out(size[0] * size[1] * size[2]);
    for (int repeat = 0; repeat < 3; ++repeat) rig.launch({3, {1, 2, 3}, size, {}}, {out});
    EXPECT_EQ(std::ranges::count(out, 3), out.size());
  }
}

TEST_P(Kernels, TilesCoverAGridThatIsWalkedByColumns) {
  Rig rig(
      "kernel void k(global int* out, int h) {"
      "  int x = get_global_id(0), y = get_global_id(1); out[x * h + y] += x - y; }",
      GetParam());
  std::vector<int> out(301 * 205);
  rig.launch({2, {}, {301, 205, 1}, {}}, {out, 205});
  for (int at = 0; at < 301 * 205; ++at) ASSERT_EQ(out[at], at / 205 - at % 205);
}

TEST_P(Kernels, IndicesThatWrapAreNotContiguous) {
  const std::vector<std::pair<const char*, unsigned (*)(unsigned)>> cases{
      {"(uchar)(i + 250)", [](unsigned i) { return (i + 250) % 256; }},
      {"128 + (char)(i + 120)", [](unsigned i) { return (i + 248) % 256; }},
      {"(ulong)(i + big) % 251", [](unsigned i) { return (i - 5) % 251; }},
      {"(ulong)(i + big) >> 24", [](unsigned i) { return (i - 5) >> 24; }},
      {"i + big + 5", [](unsigned i) { return i; }},
      {"(i + 3) & 7", [](unsigned i) { return (i + 3) & 7; }},
      {"i / 5 * 7 + i % 5", [](unsigned i) { return i / 5 * 7 + i % 5; }},
      {"((int)i - 20) % 9 + 9", [](unsigned i) -> unsigned { return (int(i) - 20) % 9 + 9; }},
      {"clamp((int)i - 3, 0, 40)", [](unsigned i) { return std::clamp(i, 3U, 43U) - 3; }},
  };
  for (const auto& [index, expected] : cases) {
    Rig rig(
        "kernel void k(global const int* in, global int* out, uint big) {"
        "  uint i = get_global_id(0); out[i] = in[INDEX]; }",
        GetParam(), fmt::format("-D 'INDEX={}'", index));
    std::vector<int> in = counting(256);
    std::vector<int> out(64);
    rig.launch(line(64), {in, out, 0xfffffffbU});
    for (unsigned i = 0; i < 64; ++i) ASSERT_EQ(out[i], expected(i)) << index << " at " << i;
  }
}

TEST_P(Kernels, DivisionByOneNumberIsExactAroundItsMultiples) {
  Rig rig(R"(
    kernel void k(global const int* in, global long* out, int d, long wide) {
      size_t i = get_global_id(0);
      out[6 * i] = in[i] / d, out[6 * i + 1] = in[i] % d;
      out[6 * i + 2] = (uint)in[i] / (uint)d, out[6 * i + 3] = (uint)in[i] % (uint)d;
      out[6 * i + 4] = (in[i] & INT_MAX) / wide, out[6 * i + 5] = (ulong)(in[i] & INT_MAX) % wide;
    })",
          GetParam());
  for (const int d : {1, -1, 3, -7, 49, 65'537, 715'827'883, INT_MAX, INT_MIN}) {
    std::vector<int> in;
    for (const std::int64_t near : {0L, 1L << 30, 1L << 31, -(1L << 31), (1L << 32) - 1}) {
      for (int step = -10; step < 11; ++step)
        in.push_back(static_cast<int>((near / d + step / 3) * d + step % 3));
    }
    const std::int64_t wide = d == 49 ? (1L << 32) + 3 : d;
    std::vector<std::int64_t> out(6 * in.size());
    rig.launch(line(in.size()), {in, out, d, wide});
    for (std::size_t i = 0; i < in.size(); ++i) {
      const std::int64_t x = in[i];
      const auto bits = static_cast<std::uint32_t>(x);
      const std::vector<std::int64_t> wanted{
          static_cast<int>(x / d),
          x % d,
          bits / static_cast<std::uint32_t>(d),
          bits % static_cast<std::uint32_t>(d),
          (x & INT_MAX) / wide,
          static_cast<std::int64_t>((x & INT_MAX) % static_cast<std::uint64_t>(wide))};
      ASSERT_EQ(std::vector(&out[6 * i], &out[6 * i] + 6), wanted) << x << " by " << d;
    }
  }
}

TEST_P(Kernels, DivisionNeverTraps) {
  Rig rig(R"(
    kernel void k(global const int* a, global const int* b, global long* out, global int* junk) {
      int i = get_global_id(0);
      junk[i] = a[i] / b[i] + a[i] % b[i] + (uint)a[i] / b[i] + ((long)a[i] << 32) / b[i] + i / b[0];
      if (b[i] > 0) out[i] = a[i] / b[i] + (long)a[i] % b[i] + (uint)a[i] / b[i];
    })",
          GetParam());
  std::vector<int> a{7, INT_MIN, -7, 9, INT_MAX, 0, INT_MIN, 100};
  std::vector<int> b{0, -1, 2, 0, 1, 0, 3, 7};
  std::vector<std::int64_t> out(8);
  std::vector<int> junk(8);
  rig.launch(line(8), {a, b, out, junk});
  for (int i = 0; i < 8; ++i) {
    if (b[i] <= 0) continue;
    EXPECT_EQ(out[i], std::int64_t{a[i] / b[i]} + a[i] % b[i] + unsigned(a[i]) / b[i]);
  }
}

TEST_P(Kernels, AtomicsOnOneAddressCountEveryActiveItem) {
  Rig rig(R"(
    kernel void k(global int* totals, global int* tickets, global float* sum) {
      local int in_group;
      int i = get_global_id(0);
      if (get_local_id(0) == 0) in_group = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i % 3 == 0) tickets[atomic_inc(totals)] = i;
      atomic_add(&in_group, i);
      if (i % 2) atomic_max(totals + 2, i);
      if (i % 5 == 0) atomic_sub(totals + 3, i);
      for (float old = *sum, seen;
           (seen = as_float(atomic_cmpxchg((global int*)sum, as_int(old), as_int(old + 1)))) != old;)
        old = seen;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) atomic_add(totals + 1, in_group);
    })",
          GetParam());
  std::vector<int> totals(4);
  std::vector<int> tickets(100);
  std::vector<float> sum(1);
  rig.launch(line(300, 50), {totals, tickets, sum});
  EXPECT_EQ(totals, (std::vector{100, 299 * 150, 299, -295 * 30}));
  EXPECT_EQ(sum[0], 300);
  std::ranges::sort(tickets);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(tickets[i], 3 * i);
}

TEST_P(Kernels, SpinLocksMakeProgress) {
  for (const char* taken : {"atomic_cmpxchg(lock, 0, 1) != 0", "atomic_xchg(lock, 1)"}) {
    Rig rig(R"(
      kernel void k(global int* lock, volatile global int* count) {
        while (TAKEN) {}
        *count += 1;
        atomic_xchg(lock, 0);
      })",
            GetParam(), fmt::format("-D 'TAKEN={}'", taken));
    std::vector<int> lock(1);
    std::vector<int> count(1);
    rig.launch(line(128), {lock, count});
    EXPECT_EQ(count[0], 128);
  }
}

TEST_P(Kernels, StructsAndVectorsArePassedByValue) {
  Rig rig(R"(
    typedef struct { char tag; float3 shift; int table[4]; } Params;
    typedef struct { float3 at; int id; } Body;
    kernel void k(char first, Params p, global Body* bodies, float3 scale, global int* none) {
      int i = get_global_id(0);
      p.table[i % 4] += i;
      Body b = bodies[i];
      b.at = b.at.zyx * scale + p.shift;
      b.id = p.table[i % 4] + p.table[(i + 1) % 4] + p.tag + first + (none ? *none : 0);
      bodies[i] = b;
    })",
          GetParam());
  struct Params {
    char tag;
    alignas(16) std::array<float, 4> shift;
    std::array<int, 4> table;
  };
  struct alignas(16) Body {
    std::array<float, 4> at;
    int id;
  };
  std::vector<Body> bodies(21, {{1, 2, 3, 0}, 0});
  const Params params{5, {10, 20, 30, 0}, {100, 200, 300, 400}};
  rig.launch(line(21), {char{2}, Argument(ValueArgument{bytes_of(params)}), bodies,
                        Argument(ValueArgument{bytes_of(std::array{2.F, 3.F, 4.F, 0.F})}),
                        Argument(NullArgument{})});
  for (int i = 0; i < 21; ++i) {
    EXPECT_EQ(std::vector(bodies[i].at.begin(), bodies[i].at.end() - 1),
              (std::vector{16.F, 26.F, 34.F}));
    EXPECT_EQ(bodies[i].id, params.table[i % 4] + i + params.table[(i + 1) % 4] + 7);
  }
}

TEST_P(Kernels, DivergentLoopsKeepEachItemsResult) {
  Rig rig(R"(
    kernel void k(global int* out) {
      int n = get_global_id(0) + 1, steps = 0;
      for (; n != 1; ++steps) {
        if (steps == 100) { out[get_global_id(0)] = -n; return; }
        switch (n % 2) { case 0: n /= 2; break; default: n = 3 * n + 1; }
      }
      out[get_global_id(0)] = steps;
    })",
          GetParam());
  std::vector<int> out(100);
  rig.launch(line(100), {out});
  for (int i = 0; i < 100; ++i) {
    int n = i + 1;
    int steps = 0;
    for (; n != 1 && steps < 100; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    EXPECT_EQ(out[i], n == 1 ? steps : -n);
  }
}

TEST_P(Kernels, GotoMayEnterALoop) {
  Rig rig(R"(
    kernel void k(global int* out) {
      int i = get_global_id(0), n = 0;
      if (i % 2) goto middle;
      do { out[i] += 10; middle: out[i] += 1; } while (++n < i);
    })",
          GetParam());
  std::vector<int> out(20);
  rig.launch(line(20), {out});
  for (int i = 0; i < 20; ++i) EXPECT_EQ(out[i], 11 * std::max(i, 1) - 10 * (i % 2));
}

TEST_P(Kernels, MathsAndPrintfRunInActiveItemsOnly) {
  Rig rig(R"(
    kernel void k(global double* out) {
      int i = get_global_id(0);
      if (i % 3) out[i] = sin(i * 1e5) + erf(i * 0.1) + pow(1.5f, (float)i / 8);
      if (i == 17) printf("%d of %s\n", i, "many");
    })",
          GetParam());
  std::vector<double> out(40);
  EXPECT_EQ(rig.launch(line(40), {out}).printed, "17 of many\n");
  for (int i = 0; i < 40; ++i) {
    const double expected = std::sin(i * 1e5) + std::erf(i * 0.1) + std::pow(1.5, i / 8.0);
    EXPECT_NEAR(out[i], i % 3 != 0 ? expected : 0, 1e-5);
  }
}

TEST_P(Kernels, ShortRowsTouchOnlyTheirOwnElements) {
  constexpr int pitch = 24;
  constexpr int rows = 3;
  Rig rig(R"(
    kernel void k(global int* forward, global int* backward, global int2* pairs, global const int* in) {
      int x = get_local_id(0), row = get_group_id(0), at = 24 * row + x;
      int value = in[3 * get_global_id(0)] + in[3 * get_global_id(0) + 2];
      barrier(CLK_GLOBAL_MEM_FENCE);
      forward[at] = backward[24 * row + 23 - x] = value;
      pairs[at] = (int2)(value, x);
    })",
          GetParam());
  for (const int length : {3, 5, 10}) {
    std::vector<int> forward(rows * pitch, -1);
    std::vector<int> backward = forward;
    std::vector<int> pairs(2 * forward.size(), -1);
    std::vector<int> in = counting(3 * rows * length);
    rig.launch(line(rows * length, length), {forward, backward, pairs, in});
    for (int at = 0; at < rows * pitch; ++at) {
      const int x = at % pitch;
      const int value = x < length ? 6 * (at / pitch * length + x) + 2 : -1;
      ASSERT_EQ(std::tuple(forward[at], backward[at - x + pitch - 1 - x], pairs[2 * at],
                           pairs[2 * at + 1]),
                std::tuple(value, value, value, x < length ? x : -1))
          << length << " " << at;
    }
  }
}

TEST_P(Kernels, CallsThatWouldExplodeStayCalls) {
  std::string source = "uint f0(uint x, uint* n) { *n += 1; return (x ^ x >> 7) * 33 + 1; }\n";
  for (int level = 1; level <= 6; ++level) {
    source += fmt::format("uint f{}(uint x, uint* n) {{", level);
    for (int call = 0; call < 10; ++call) source += fmt::format(" x = f{}(x, n);", level - 1);
    source += " return x; }\n";
  }
  Rig rig(source +
              "kernel void k(global uint* out) {"
              "  uint i = get_global_id(0), n = 0; if (i % 2) out[i] = f6(i, &n) + n; }",
          GetParam());
  std::vector<unsigned> out(4);
  rig.launch(line(4), {out});
  unsigned x = 3;
  for (int step = 0; step < 1000000; ++step) x = (x ^ x >> 7) * 33 + 1;
  EXPECT_EQ(out[3], x + 1000000);
  EXPECT_EQ(out[2], 0);
}

}  // namespace
}  // namespace surefoot::testing
