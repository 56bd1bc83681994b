#include <thread>

#include "unit/api/support.hpp"

namespace surefoot::testing {
namespace {

struct Body {
  Vector<float, 3> place;
  int tag;
};

constexpr std::string_view assorted_kernels = R"(
  typedef struct { float3 place; int tag; } Body;
  kernel void take(global float* out, constant int* table, local float* room, uint n, float2 pair,
                   Body body) {
    room[0] = table ? table[0] : -1;
    out[0] = room[0] + n + pair.y + body.place.z + body.tag;
  }
  kernel __attribute__((reqd_work_group_size(4, 1, 1))) void by_fours(global int* out) {
    out[get_global_id(0)] = get_local_size(0);
  }
  kernel void ids(global ulong* out) {
    if (get_global_id(0) == 14 && get_global_id(1) == 22 && get_global_id(2) == 30) {
      for (int axis = 0; axis < 3; ++axis) out[axis] = get_global_size(axis) * 100 + get_local_size(axis);
    }
  })";

TEST_P(AnyDevice, ArgumentsAreCheckedAgainstTheKernel) {
  const Kernel take = context.build(assorted_kernels)["take"];
  auto out = context.buffer<float>(1);
  const auto table = context.buffer({10});
  const Range one{1};
  const Local<float> room(1);
  const Vector<float, 2> pair{0, 200};
  const Body body{{0, 0, 3000}, 40000};

  EXPECT_REFUSED(take(one, out, table), "takes 6 arguments, but was given 2: room is missing");
  EXPECT_REFUSED(take(one, 1.0F, table, room, 1, pair, body),
                 "argument 1 of take (global float* out) takes a buffer or nullptr, but was given "
                 "a value of float");
  EXPECT_REFUSED(take(one, table, table, room, 1, pair, body),
                 "takes a buffer of float, but was given a buffer of int");
  EXPECT_REFUSED(take(one, Context("cpu").buffer<float>(1), table, room, 1, pair, body),
                 "(global float* out) was given a buffer of another context");
  EXPECT_REFUSED(take(one, out, table, out, 1, pair, body), "(local float* room) takes surefoot::");
  EXPECT_REFUSED(take(one, out, table, Local<float>(SIZE_MAX / 2), 1, pair, body),
                 "bytes of local memory left");
  EXPECT_REFUSED(take(one, out, table, room, 1.0F, pair, body), "(uint n) takes a value of uint");
  EXPECT_REFUSED(take(one, out, table, room, table.size(), pair, body), "given a value of ulong");
  EXPECT_REFUSED(take(one, out, table, room, -1, pair, body), "(uint n) cannot hold the int");
  EXPECT_REFUSED(take(one, out, table, room, 1, 2.0, body), "takes a value of float2");
  EXPECT_REFUSED(take(one, out, table, room, 1, pair, std::array<float, 4>()),
                 "body) takes a value of a type of 32 bytes");

  take(one, out, table, room, 1, pair, body);
  EXPECT_EQ(out.read()[0], 43211);
  take.launch(one, std::vector<Argument>{out, nullptr, room, 1U, pair, body});
  EXPECT_EQ(out.read()[0], 43200);
}

TEST_P(AnyDevice, TypedefsAndStructSizesAreSeenThrough) {
  const Kernel kernel = context.build(R"(
    typedef float T;
    typedef struct { float3 place; int tag; } Body;
    kernel void k(global T* out, T a, global const float3* points, global const Body* bodies) {
      out[0] = a + points[1].x + bodies[0].tag;
    })")["k"];
  enum class Colour { red };
  using Packed = std::array<float, 3>;
  auto out = context.buffer<float>(std::vector<float>{0});
  const auto points = context.buffer(2, Vector<float, 3>{20, 0, 0});
  const auto bodies = context.buffer({Body{{}, 300}});
  const Range one{1};
  EXPECT_REFUSED(kernel(one, out, 2, points, bodies), "(T a) takes a value of float");
  EXPECT_REFUSED(kernel(one, out, Colour::red, points, bodies), "(T a) takes a value of float");
  EXPECT_REFUSED(kernel(one, context.buffer<double>(1), 1.0F, points, bodies),
                 "takes a buffer of float");
  EXPECT_REFUSED(kernel(one, out, 1.0F, context.buffer<Packed>(2), bodies), "a type of 12 bytes");
  EXPECT_REFUSED(kernel(one, out, 1.0F, points, points), "takes a buffer of a type of 32 bytes");
  const std::vector<Argument> outliving{out, 1.0F, points.clone(), bodies};
  kernel.launch(one, outliving);
  EXPECT_EQ(out.read()[0], 321);
}

TEST_P(AnyDevice, RangesHaveGroupsPaddingAndStarts) {
  const Program program = context.build(assorted_kernels);
  auto sizes = context.buffer<std::uint64_t>(3);
  program["ids"](Range{5, 3, 1}.starting_at(10, 20, 30).padded_to(4, 2, 1), sizes);
  EXPECT_EQ(sizes.read(), (std::vector<std::uint64_t>{804, 402, 101}));

  auto out = context.buffer<int>(8);
  EXPECT_TRUE(program["by_fours"](Range{0}, out).is_done());
  EXPECT_EQ(out.read(), std::vector(8, 0));
  program["by_fours"](Range{8}, out);
  EXPECT_EQ(out.read(), std::vector(8, 4));

  EXPECT_REFUSED(program["by_fours"](Range{6}, out), "do not divide 6");
  EXPECT_REFUSED(program["by_fours"](Range{8}.in_groups_of(8), out), "requires groups of 4");
  EXPECT_REFUSED(program["ids"](Range{1, 1}.padded_to(512, 512), sizes), "the device allows");
  EXPECT_REFUSED(program["ids"](Range{SIZE_MAX, 2}, sizes), "more items than can be numbered");
}

TEST(Ranges, RefuseWhatMakesNoSense) {
  EXPECT_REFUSED(Range{-3}, "negative number -3");
  EXPECT_REFUSED(Range{10}.in_groups_of(4), "groups of 4 do not divide 10");
  EXPECT_REFUSED(Range{10}.padded_to(0), "side of 0");
  EXPECT_REFUSED(Range{SIZE_MAX}.padded_to(2), "too many to pad");
  EXPECT_REFUSED(Range(8, 8).padded_to(4), "a 2D range cannot have 1D groups");
}

TEST_P(AnyDevice, EventsAreTimedInOrder) {
  const Kernel spin = context.build(R"(kernel void spin(global uint* x) {
    for (int i = 0; i < 100000; ++i) x[0] = x[0] * x[0] + 3; })")["spin"];
  auto x = context.buffer<unsigned>(1);
  EXPECT_REFUSED(spin(Range{1}, x).duration(), "record_timings");
  context.record_timings();
  const auto before = std::chrono::steady_clock::now();
  const Event first = spin(Range{1}, x);
  const Event second = spin(Range{1}, x);
  EXPECT_GT(second.duration().count(), 0);
  EXPECT_TRUE(first.is_done());
  EXPECT_LE(before, first.timing().queued);
  EXPECT_LE(first.timing().queued, first.timing().started);
  EXPECT_LE(first.timing().ended, second.timing().started);
}

TEST_P(AnyDevice, ThreadsShareAKernel) {
  constexpr std::string_view add = "kernel void add(global int* x, int n) { x[0] += n; }";
  auto shared = context.buffer<int>(1);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int number = 1; number <= 4; ++number) {
    threads.emplace_back([&, number] {
      const Kernel kernel = context.build(add)["add"];
      auto own = context.buffer<int>(1);
      for (int turn = 1; turn <= 50; ++turn) {
        kernel(Range{1}, shared, number);
        kernel(Range{1}, own, number);
        EXPECT_EQ(own.read()[0], turn * number);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(shared.read()[0], 500);
}

TEST(Launches, AKernelThatCrashesIsBlamedAndEndsOnlyItsContext) {
  set_log_level(LogLevel::off);
  const Context context("cpu");
  const auto healthy = Context("cpu").buffer({1});
  context.build("kernel void wild(global int* x) { x[0] = 1; }")["wild"](Range{1}, nullptr);
  const Error error = error_of([&] { context.finish(); });
  EXPECT_EQ(error.fault(), Fault::kernel);
  EXPECT_HOLDS(error.what(), "wild");
  EXPECT_HOLDS(error_of([&] { (void)context.buffer<int>(1); }).what(), "wild");
  EXPECT_EQ(healthy.read()[0], 1);
}

}  // namespace
}  // namespace surefoot::testing
