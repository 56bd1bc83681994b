#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "backends/cpu/local_size.hpp"
#include "backends/cpu/transfers.hpp"
#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

TEST(ThreadPool, CoversEachUnitOnceInJobAfterJob) {
  engine::ThreadPool pool(5);
  for (std::uint64_t size = 0; size < 3000; size += 1 + size / 50) {
    std::vector<int> visits(size + 3);
    pool.share(3, size + 3, 1 + size % 7, [&](unsigned thread, auto first, auto last) {
      EXPECT_LT(thread, 5);
      for (; first < last; ++first) ++visits[first];
    });
    ASSERT_EQ(std::count(visits.begin() + 3, visits.end(), 1), size);
    ASSERT_EQ(visits[2], 0);
  }
}

TEST(ThreadPool, RunsUnitsSideBySide) {
  engine::ThreadPool pool(3);
  std::atomic<int> arrived{0};
  std::vector<unsigned> threads(3);
  pool.share(0, 3, 1, [&](unsigned thread, std::uint64_t unit, std::uint64_t) {
    threads[unit] = thread;
    ++arrived;
    arrived.notify_all();
    for (int seen = arrived; seen < 3; seen = arrived) arrived.wait(seen);
  });
  std::ranges::sort(threads);
  EXPECT_EQ(threads, (std::vector<unsigned>{0, 1, 2}));
}

TEST(ThreadPool, ASecondCallerDoesNotWaitForTheFirst) {
  engine::ThreadPool pool(2);
  std::vector<int> visits(1000);
  pool.share(0, 2, 1, [&](unsigned, std::uint64_t unit, std::uint64_t) {
    if (unit != 0) return;
    pool.share(0, visits.size(), 7, [&](unsigned thread, auto first, auto last) {
      EXPECT_EQ(thread, 0);
      for (; first < last; ++first) ++visits[first];
    });
  });
  EXPECT_EQ(visits, std::vector(1000, 1));
}

TEST(Transfers, LargeBoxesAndFillsMatchTheSerialOnes) {
  engine::ThreadPool pool(3);
  std::vector<int> source = counting(2 << 20);
  const auto* from = reinterpret_cast<const std::byte*>(source.data());
  for (const Extent extent : {Extent{5000001}, Extent{1001, 700, 7}}) {
    Bytes parallel(8 << 20);
    Bytes serial(8 << 20);
    const Layout to{3, 1010, 1010 * 703};
    engine::copy_in_parallel(pool, parallel.data(), to, from, packed(extent, 5), extent);
    copy_box(serial.data(), to, from, packed(extent, 5), extent);
    EXPECT_TRUE(parallel == serial);
  }
  const auto middle = std::span(source).subspan(1, 700001);
  engine::fill_in_parallel(pool, std::as_writable_bytes(middle), bytes_of(-9));
  EXPECT_EQ(std::ranges::count(source, -9), middle.size());
  EXPECT_EQ(source[700002], 700002);
}

TEST(LocalSize, DividesTheGridAndLeavesWorkForEveryThread) {
  for (std::uint64_t size = 1; size < 600; ++size) {
    EXPECT_EQ(size % engine::choose_local_size({size, 1, 1}, 8)[0], 0);
  }
  EXPECT_EQ(engine::choose_local_size({100003, 1, 1}, 8)[0], 1);
  EXPECT_EQ(engine::choose_local_size({224, 1, 1}, 8)[0], 16);
  EXPECT_EQ(engine::choose_local_size({1 << 24, 1, 1}, 8)[0], 256);
}

TEST(Engine, UsesTheLocalSizeThatAKernelRequires) {
  Rig rig(
      "__attribute__((reqd_work_group_size(6, 1, 1)))"
      "kernel void k(global int* out) { out[get_global_id(0)] = get_local_size(0); }");
  std::vector<int> out(96);
  rig.launch(line(96), {out});
  EXPECT_EQ(out, std::vector<int>(96, 6));
}

TEST(Engine, FlushesDenormalsOnlyWhenAsked) {
  for (const bool flush : {true, false}) {
    Rig rig("kernel void k(global float* x) { *x *= 0x1p-20f; }", {},
            flush ? "-cl-denorms-are-zero" : "");
    std::vector<float> x{0x1p-120F};
    rig.launch(line(1), {x});
    EXPECT_EQ(std::bit_cast<int>(x[0]), flush ? 0 : 512);
  }
}

TEST(Engine, OneBufferMayBeTwoArguments) {
  const auto engine = engine::make_engine({});
  const ProgramSource source{BuildGoal::build,
                             {{"kernel void k(global int* restrict a, global int* restrict b) {"
                               "  *a = 1; *b = 2; a[1] = *a; }",
                               "", ""}},
                             ""};
  ASSERT_TRUE(run(*engine, Build{ProgramId{1}, std::make_shared<ProgramSource>(source)}));
  ASSERT_TRUE(run(*engine, Allocate{BufferId{1}, 16, nullptr}));
  for (const std::uint64_t second : {8, 0}) {
    const std::vector<Argument> arguments{BufferArgument{BufferId{1}, 0, 8},
                                          BufferArgument{BufferId{1}, second, 8}};
    ASSERT_TRUE(run(*engine, Launch{ProgramId{1}, "k", arguments, line(1)}));
    int seen = 0;
    ASSERT_TRUE(run(*engine, Read{BufferId{1}, {4}, {4}, borrowed(&seen), {}}));
    EXPECT_EQ(seen, second == 0 ? 2 : 1);
  }
}

TEST(Engine, TooMuchPrivateMemoryEndsTheStreamAndNamesTheKernel) {
  Rig rig(R"(
    kernel void k(global int* out) {
      int big[400000000];
      big[*out] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = big[out[1]];
    })");
  std::vector<int> out(2);
  const auto result = rig.try_launch(line(8192, 8192), {out});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().code, CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(result.error().message.starts_with("launching k: a group needs"));
  EXPECT_EQ(rig.try_launch(line(1, 1), {out}).error().message, result.error().message);
}

}  // namespace
}  // namespace surefoot::testing
