// Whatever builds must also launch, and mean what its source says.

#include <gtest/gtest.h>

#include <cmath>

#include "fixtures/results.hpp"
#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

class Programs : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Programs, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Programs, NumbersOf128BitsConvertToAndFromAllOthers) {
  Rig rig(R"(
    #define THROUGH(Wide) \
      (float)((Wide)(float)x * 3) + (double)((Wide)(double)x / 2) + (int)((Wide)(int)x + 1) + \
      (uint)((Wide)(uint)x - 1) + (long)(Wide)(long)x + (ulong)(Wide)(ulong)x + ((Wide)x < 9)
    kernel void k(global double* io) {
      double x = io[get_global_id(0)];
      io[get_global_id(0)] = THROUGH(long long) + THROUGH(unsigned long long) + THROUGH(long double) +
          (double)(long long)(long double)x + (double)(long double)(unsigned long long)x;
    })",
          GetParam());
  std::vector<double> io{2, 4, 6, 8, 10, 12, 14, 16};
  rig.launch(line(8), {io});
  for (int i = 0; i < 8; ++i) EXPECT_EQ(io[i], (3 * 7.5 + 2) * (2 * i + 2) + (i < 4 ? 3 : 0));
}

TEST_P(Programs, ClangsOwnMathsFunctionsAreLinked) {
  Rig rig(R"(
    kernel void k(global double* io) {
      double x = io[get_global_id(0)];
      io[get_global_id(0)] = __builtin_asin(x) + __builtin_acosf(x) + __builtin_atan(x) +
          __builtin_sinhf(x) + __builtin_cosh(x) + __builtin_tanh(x) + __builtin_lround(9 * x) +
          __builtin_lroundf(9 * x) + __builtin_lrint(9 * x);
    })",
          GetParam());
  std::vector<double> io(4, 0.25);
  rig.launch(line(4), {io});
  EXPECT_NEAR(io[3], M_PI / 2 + std::atan(0.25) + std::exp(0.25) + std::tanh(0.25) + 6, 1e-6);
}

TEST_P(Programs, TheirOwnNamesDoNotReplaceTheCLibrarys) {
  Rig rig(R"(
    constant int floorf[2] = {5, 6}, memset[2] = {7, 8};
    kernel void k(global float* io) {
      int i = get_global_id(0), zeros[300] = {0};
      zeros[i] = floorf[i & 1] + memset[i & 1];
      io[i] = floor(io[i]) + zeros[(int)io[i]];
    })",
          GetParam());
  std::vector<float> io{0.5, 1.5, 9.5, 3.5};
  rig.launch(line(4), {io});
  EXPECT_EQ(io, (std::vector<float>{12, 15, 9, 17}));
}

TEST(Overloads, LeaveTheBuiltInsOfTheirNameVisible) {
  Rig rig(R"(
    #define OVERLOAD __attribute__((overloadable))
    typedef struct { float re, im; } Complex;
    OVERLOAD uint pow(uint base, uint n) { return n == 2 ? base * base : 0; }
    OVERLOAD float fabs(Complex z) { return fabs(z.re) + fabs(z.im); }
    OVERLOAD float sqrt(Complex z);
    OVERLOAD float floor(Complex z) { return 0; }
    OVERLOAD float floor(float x) { return 77; }
    float dot(Complex z) { return dot((float2)(z.re, z.im), (float2)(1, 10)); }
    kernel void k(global float* out, float x) {
      Complex z = {-1, 2};
      out[0] = pow(x, 1.5f); out[1] = pow(3u, 2u); out[2] = fabs(z); out[3] = sqrt(x);
      out[4] = floor(x); out[5] = dot(z);
    })");
  std::vector<float> out(6);
  rig.launch(line(1), {out, 2.25F});
  EXPECT_EQ(out, (std::vector<float>{3.375, 9, 3, 1.5, 77, 19}));
}

TEST(Overloads, HideTheBuiltInsIfCallsWouldBeAmbiguous) {
  Rig rig(R"(
    int rotate(int x, char by) { return x + by; }
    kernel void k(global int* out, uint x) { *out = rotate(x, 2); })");
  std::vector<int> out(1);
  rig.launch(line(1), {out, 5});
  EXPECT_EQ(out[0], 7);
}

TEST(Samplers, MayBePassedInAKernelWithoutImages) {
  Rig rig(R"(
    constant sampler_t how = CLK_FILTER_NEAREST;
    int fetch(global int* x, sampler_t ignored) { return *x; }
    kernel void other(read_only image2d_t in, global float4* out) { *out = read_imagef(in, how, (int2)0); }
    kernel void k(global int* x) { x[1] = fetch(x, how) + 1; })");
  std::vector<int> x{4, 0};
  rig.launch(line(1), {x});
  EXPECT_EQ(x[1], 5);
}

TEST(Calls, ThatDoubleAtEachLevelAreNotAllInlined) {
  for (const int depth : {11, 22}) {  // One long block, and more than the largest kernel.
    std::string source = "uint f0(uint x) { return x * 5 + (x >> 9); }\n";
    for (int level = 1; level <= depth; ++level)
      source += fmt::format("uint f{0}(uint x) {{ return f{1}(f{1}(x)); }}\n", level, level - 1);
    Rig rig(source + fmt::format("kernel void k(global uint* io) {{ *io = f{}(*io); }}", depth));
    std::vector<unsigned> io{3};
    rig.launch(line(1), {io});
    unsigned x = 3;
    for (int step = 0; step < 1 << depth; ++step) x = x * 5 + (x >> 9);
    EXPECT_EQ(io[0], x);
  }
}

TEST(Calls, AreNotFollowedOnceForEachPathThroughThem) {
  constexpr int depth = 60;
  std::string source = "uint f0(uint x) { return x; }\n";
  for (int level = 1; level <= depth; ++level) {
    source +=
        fmt::format("uint f{0}(uint x) {{ return x & 1 ? f{1}(x / 2) + 1 : f{1}(x * 5 + 1); }}\n",
                    level, level - 1);
  }
  Rig rig(source + fmt::format("kernel void k(global uint* io) {{ *io = f{}(*io); }}", depth));
  std::vector<unsigned> io{12345};
  rig.launch(line(1), {io});
  unsigned x = 12345;
  unsigned halvings = 0;
  for (int level = 0; level < depth; ++level) {
    halvings += x % 2;
    x = x % 2 != 0 ? x / 2 : x * 5 + 1;
  }
  EXPECT_EQ(io[0], x + halvings);
}

TEST(ProgramVariables, BelongToEachBuildAndLastAcrossKernelsAndVariants) {
  constexpr const char* text = R"(
    global int total = 100, zeros[1000];
    constant int sizes[2] = {1, 2};
    global int* global alias = &total;
    constant int* global steps = sizes + 1;
    kernel void add() { atomic_add(alias, *steps); zeros[get_local_id(0)] += 1; }
    kernel void get(global int* out) { static global int calls; *out = total + zeros[2] * 1000 + ++calls * 10000; })";
  const auto source = std::make_shared<ProgramSource>(
      ProgramSource{BuildGoal::build, {{text, "-cl-std=CL2.0", ""}}, ""});
  const auto engine = engine::make_engine({});
  const HostMemory result = must(engine->shareable_memory({.size = 4}));
  must(run(*engine, Allocate{BufferId{1}, 4, result}));
  const auto get = [&](ProgramId program) {
    must(run(*engine, Launch{program, "get", {BufferArgument{BufferId{1}, 0, 4}}, line(1)}));
    return *reinterpret_cast<const int*>(result.get());
  };
  for (const ProgramId program : {ProgramId{1}, ProgramId{2}}) {
    ASSERT_EQ(must(run(*engine, Build{program, source})).build->log, "");
    must(run(*engine, Launch{program, "add", {}, line(4, 4)}));
    must(run(*engine, Launch{program, "add", {}, line(16, 16)}));
    EXPECT_EQ(get(program), 12140);
  }
  must(run(*engine, ReleaseProgram{ProgramId{2}}));
  EXPECT_EQ(get(ProgramId{1}), 22140);
}

}  // namespace
}  // namespace surefoot::testing
