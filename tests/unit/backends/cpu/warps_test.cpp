// The engine as a stand-in for a GPU whose warps run in lock step.
// SUREFOOT_TEST_SEEDS=FIRST,END generates other kernels than the usual few.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "compiler/compiler.hpp"
#include "fixtures/scratch.hpp"
#include "platform/files.hpp"
#include "support/text.hpp"
#include "unit/backends/cpu/rig.hpp"
#include "unit/backends/cpu/warp_model.hpp"

namespace surefoot::testing {
namespace {

Mode with_warps(Mode mode, unsigned width) {
  mode.stand_in.warp_width = width;
  return mode;
}

bool ran_in_lock_step() {
  return Rig::summary().find("in lock step") != std::string::npos;
}

TEST(WarpModel, GeneratedKernelsAgreeWithIt) {
  using Shape = std::array<std::uint64_t, 3>;
  const std::vector<Shape> shapes{{128, 1, 1}, {8, 8, 2},  {77, 1, 1}, {12, 7, 1}, {64, 2, 1},
                                  {5, 3, 7},   {20, 1, 1}, {48, 3, 1}, {1, 70, 1}};
  const std::vector<Mode> modes = every_mode();
  const auto seeds = split(os::environment("SUREFOOT_TEST_SEEDS").value_or("0,30"), ',');
  for (unsigned seed = std::stoul(seeds.at(0)); seed < std::stoul(seeds.at(1)); ++seed) {
    const unsigned width = seed / 3 % 2 == 0 ? 32 : 64;
    const Shape local = shapes[seed % shapes.size()];
    const auto items = static_cast<unsigned>(local[0] * local[1] * local[2]);
    const unsigned warps = (items + width - 1) / width;
    const WarpProgram program = generate_warp_program(seed, width);
    std::vector<std::uint32_t> memory(2 * warps * width);
    std::iota(memory.begin(), memory.end(), seed);
    std::vector<std::uint32_t> out(4 * memory.size());
    auto wanted_memory = memory;
    auto wanted = out;
    for (unsigned warp = 0; warp < 2 * warps; ++warp)
      program.run_warp(warp, std::min(width, items - warp % warps * width), wanted_memory, wanted);

    const Mode& mode = modes[seed % modes.size()];
    Rig(program.source, with_warps(mode, width))
        .launch({3, {0, 0, 0}, {2 * local[0], local[1], local[2]}, local}, {memory, out});
    ASSERT_TRUE(memory == wanted_memory && out == wanted)
        << "seed " << seed << ", " << name_of(mode) << ", " << Rig::summary() << program.source;
  }
}

class Warps : public ::testing::TestWithParam<std::tuple<Mode, unsigned>> {
 protected:
  static constexpr int items = 128;
  static int width() { return static_cast<int>(std::get<1>(GetParam())); }

  /// Runs `body` in two groups, and expects `wanted(i)` from item i of each.
  static void expect(const std::string& body, const std::function<int(int)>& wanted) {
    Rig rig(fmt::format(R"(
      kernel void k(global int* all, global int* out) {{
        local int s[128];
        int i = get_local_id(0), lane = i % W, first = i - lane, result = 0;
        global int* g = all + 128 * get_group_id(0);
        s[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        {}
        out[get_global_id(0)] = result;
      }})",
                        body),
            with_warps(std::get<0>(GetParam()), width()), fmt::format("-DW={}", width()));
    std::vector<int> all(2 * items);
    std::vector<int> out(2 * items);
    rig.launch(line(2 * items, items), {all, out});
    std::vector<int> expected(2 * items);
    for (int at = 0; at < 2 * items; ++at) expected[at] = wanted(at % items);
    EXPECT_EQ(out, expected) << body;
  }
};

INSTANTIATE_TEST_SUITE_P(, Warps,
                         ::testing::Values(std::tuple(Mode{1}, 64U), std::tuple(Mode{0}, 32U),
                                           std::tuple(Mode{4, os::targets().front()}, 32U)),
                         [](const auto& info) { return name_of(std::get<0>(info.param)); });

TEST_P(Warps, AStoreIsNotForwardedPastANeighboursStore) {
  expect("g[first] = i; atomic_add(g + first + 1, g[first] == i); result = g[first + 1];",
         [](int) { return 1; });
  expect("s[first] += 1; s[first] += 1; result = s[first];", [](int) { return 2; });
}

TEST_P(Warps, ALoadIsNotSunkPastANeighboursStore) {
  expect("s[i] = i; int before = s[i ^ 1]; if (i & 1) s[i] = -1; else result = before;",
         [](int i) { return i % 2 == 0 ? i + 1 : 0; });
}

TEST_P(Warps, AllLanesSeeEachAtomicBeforeTheNext) {
  expect("atomic_inc(s + first); result = atomic_or(s + first, 0);", [](int) { return width(); });
}

TEST_P(Warps, CasesAndGotosMeetAgain) {
  expect(
      "switch (lane % 3) { case 0: s[i] = 1; case 1: s[i] += 2; break; default: s[i] = 7; }"
      "result = s[first + (lane + 1) % W];",
      [](int i) { return std::array{3, 2, 7}[(i + 1) % width() % 3]; });
  expect(
      "int j = 0; if (i & 1) goto middle; for (; j < 2; j++) { s[i] += 1; middle: s[i] *= 3; }"
      "result = s[i ^ 1];",
      [](int i) { return i % 2 == 0 ? 3 : 12; });
}

TEST_P(Warps, AnItemThatContinuesWaitsForTheOthers) {
  expect(
      "int round = 0; while (round < 2) { ++round; if (lane == 0 && round == 1) continue;"
      "  for (int j = 0; j < 2; ++j) { s[i] = round; result = 10 * result + s[first]; } }",
      [](int) { return 22; });
}

TEST_P(Warps, AWarpMayWaitForALaterOne) {
  expect(
      "volatile local int* v = s; if (first + W < 128) while (v[i + W] == 0) {}"
      "result = first + W < 128 ? v[(i + W) ^ 1] + 1 : 1; v[i] = result;",
      [](int i) { return items / width() - i / width(); });
  expect(
      "if (i == 0) while (g[127] == 0) mem_fence(CLK_GLOBAL_MEM_FENCE);"
      "if (i == 127) g[127] = 5; result = first == 0 ? g[127] : 5;",
      [](int) { return 5; });
}

TEST_P(Warps, LocksAreHandedOn) {
  const std::string end = "barrier(CLK_LOCAL_MEM_FENCE); result = s[1];";
  expect(
      "if (lane == 0) while (atomic_cmpxchg(s, 0, 1)) {}"
      "s[2 + lane] += lane; if (lane == 0) { s[1] += s[5]; atomic_xchg(s, 0); }" +
          end,
      [](int) { return 3 * (items / width()) * (items / width() + 1) / 2; });
  expect(
      "for (bool done = false; !done;) if (atomic_xchg(s, 1) == 0) {"
      "  s[1] += 1; atomic_xchg(s, 0); done = true; }" +
          end,
      [](int) { return items; });
  expect("while (atomic_cmpxchg(s, 0, 1)) {} s[1] += 1; atomic_xchg(s, 0);" + end,
         [](int) { return items; });
}

TEST_P(Warps, LoopsThatTakeNoLockStayInStep) {
  for (const char* loop : {
           "int old; do old = s[0]; while (atomic_cmpxchg(s, old, old + 1) != old);",
           "int jobs = 0; while (atomic_inc(s) < 50) ++jobs; g[i] = jobs;",
           "while (atomic_add(s, 0) != first) {}",
           "int mark = atomic_inc(s) / 128 * 128 + 128; while (atomic_add(s, 0) < mark) {}",
       }) {
    expect(fmt::format("{} g[i] = i; result = g[i ^ 1]; atomic_inc(s);", loop),
           [](int i) { return i ^ 1; });
  }
}

TEST_P(Warps, WarpsMayMeetAtDifferentBarriers) {
  expect(
      "for (int turn = 0; turn <= first / W; ++turn) {"
      "  s[i] = turn + lane; barrier(CLK_LOCAL_MEM_FENCE); s[i ^ 1] += s[i]; result += s[i]; }",
      [](int i) {
        const int turns = i / width() + 1;
        return turns * (turns - 1 + 2 * (i % width() | 1) - 1);
      });
}

TEST(WarpsWithoutGroups, KernelsThatKnowOnlyGlobalIdsStillHaveThem) {
  Rig rig(R"(kernel void k(global int* a) {
    int i = get_global_id(0);
    a[i] = a[i ^ 31] * 2;
  })",
          with_warps({}, 32));
  for (const std::uint64_t local : {0, 96}) {
    std::vector<int> numbers = counting(192);
    rig.launch(line(192, local), {numbers});
    for (int at = 0; at < 192; ++at) ASSERT_EQ(numbers[at], 2 * (at ^ 31));
  }
}

TEST(WarpsWithoutGroups, OneBufferMayBePassedTwice) {
  const compiler::BuildResult built = compiler::Compiler({}).build(std::make_shared<ProgramSource>(
      ProgramSource{BuildGoal::build,
                    {{"kernel void k(global int* restrict a, global const int* restrict b) {"
                      "  a[get_global_id(0)] = b[get_global_id(0) ^ 1]; }"}},
                    "",
                    {32}}));
  const compiler::Kernel& kernel = *built.program->find("k");
  EXPECT_TRUE(built.program->uses_warps(kernel, {{0, 1, 1}, 1, true, false}));
  EXPECT_FALSE(built.program->uses_warps(kernel, {{0, 1, 1}, 1, true, true}));
}

TEST(WarpsCost, NothingIfItemsExchangeNothing) {
  for (const char* body : {
           "a[i] += b[i + 1];",
           "for (int at = i; at < n; at += get_global_size(0)) a[at] = 2 * a[at] + b[at];",
           "a[2 * i] += 1; a[2 * i + 1] += 2;",
           "if (b[i] > 3) a[b[i]] = 1; else a[b[i] + 8] = 2;",
           "atomic_inc(a + b[i] % 4); atomic_add(a + b[i] % 3, 2);",
           ("local int s[64]; int l = get_local_id(0), sum = 0; for (int t = 0; t < n; ++t) {"
            "  s[l] = b[t] + l; barrier(CLK_LOCAL_MEM_FENCE);"
            "  for (int at = 0; at < 64; ++at) sum += s[at]; barrier(CLK_LOCAL_MEM_FENCE); }"
            "a[i] = sum;"),
       }) {
    std::vector<int> a(512);
    std::vector<int> b = counting(256);
    Rig(fmt::format("kernel void k(global int* a, global int* b, int n) {{"
                    "  int i = get_global_id(0); {} }}",
                    body),
        with_warps({}, 32))
        .launch(line(128, 64), {a, b, 200});
    EXPECT_FALSE(ran_in_lock_step()) << body;
  }
}

TEST(WarpsCost, ALoopOnVolatileMemoryStaysInLanes) {
  std::vector<int> a = counting(128);
  Rig(R"(kernel void k(global int* a) {
    volatile local int seen[64];
    int l = get_local_id(0), x = a[get_global_id(0)];
    seen[l] = 0;
    while (seen[l | 31] < 100) seen[l] += l % 32 + x / 1000;
    a[get_global_id(0)] = seen[l];
  })",
      with_warps({32}, 32))
      .launch(line(128, 64), {a});
  EXPECT_NE(Rig::summary().find("32 lanes"), std::string::npos) << Rig::summary();
  for (int at = 0; at < 128; ++at) ASSERT_EQ(a[at], at % 32 * 4);
}

TEST(StandIn, CachedCodeIsKeptApartByWarpWidth) {
  const Scratch folder;
  for (const unsigned width : {32U, 64U, 32U}) {
    Mode mode = with_warps({}, width);
    mode.cache_dir = folder.path();
    std::vector<int> count(1);
    Rig("kernel void k(global int* count) { *count += 1; }", mode).launch(line(128, 128), {count});
    EXPECT_EQ(count[0], 128 / width);
  }
}

TEST(StandIn, ConstantsMayBeSingle) {
  const std::string source =
      "kernel void k(global float* y) { y[0] = fmax(y[0], 0.5); y[1] = sizeof(1.0); }";
  Mode mode;
  mode.stand_in.single_precision_constants = true;
  std::vector<float> y(2);
  Rig(source, mode).launch(line(1), {y});
  EXPECT_EQ(y, (std::vector<float>{0.5F, 4}));
}

Mode rounding_up() {
  Mode mode;
  mode.stand_in.rounds_up = true;
  return mode;
}

TEST(StandIn, RoundingUpMovesResultsByOnePlaceAtMost) {
  constexpr int count = 256;
  std::vector<float> quotients(count);
  std::vector<double> roots(count);
  Rig(R"(kernel void k(global float* quotients, global double* roots) {
    int i = get_global_id(0);
    quotients[i] = (i - 100) / 7.0f;
    roots[i] = sqrt((double)i);
  })",
      rounding_up())
      .launch(line(count), {quotients, roots});
  const auto count_moved = [](const auto& results, auto nearest) {
    int moved = 0;
    for (int at = 0; at < count; ++at) {
      if (results[at] == nearest(at)) continue;
      EXPECT_EQ(results[at], std::nextafter(nearest(at), decltype(nearest(at)){1000})) << at;
      ++moved;
    }
    return moved;
  };
  EXPECT_GT(count_moved(quotients, [](int i) { return float(i - 100) / 7; }), count / 4);
  EXPECT_GT(count_moved(roots, [](int i) { return std::sqrt(i); }), count / 4);
}

TEST(StandIn, RoundingUpSparesWhatIsExact) {
  constexpr float odd = 1 + std::numeric_limits<float>::epsilon();
  constexpr float largest = std::numeric_limits<float>::max();
  std::vector<float> y{2.3F, 3.1F, 70001, odd, largest, odd, odd};
  Rig(R"(float same(float x) { return x; }
  kernel void k(global float* y) {
    y[0] = rint(y[0]);
    y[1] = y[1] + 12582912.0f - 12582912.0f;
    y[2] += 2;
    y[3] *= 0.5f;
    y[4] += 1;
    y[5] = same(y[5]);
    vstore2(vload2(0, y + 5), 0, y + 5);
  })",
      rounding_up())
      .launch(line(1), {y});
  EXPECT_EQ(y, (std::vector<float>{2, 3, 70003, odd / 2, largest, odd, odd}));
}

TEST(StandIn, RoundingUpTellsChaosFromCalm) {
  const auto orbits = [](const Mode& mode) {
    std::vector<float> rates{2.8F, 3.99F};
    Rig(R"(kernel void k(global float* y) {
      float rate = y[get_global_id(0)], x = 0.3f;
      for (int step = 0; step < 100; ++step) x = rate * x * (1 - x);
      y[get_global_id(0)] = x;
    })",
        mode)
        .launch(line(2), {rates});
    return rates;
  };
  const std::vector<float> nearest = orbits({});
  const std::vector<float> upward = orbits(rounding_up());
  EXPECT_NEAR(nearest[0], upward[0], 1e-5);
  EXPECT_GT(std::abs(nearest[1] - upward[1]), 1e-3);
}

}  // namespace
}  // namespace surefoot::testing
