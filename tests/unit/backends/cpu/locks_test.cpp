#include <gtest/gtest.h>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

bool was_vectorised() {
  return Rig::summary().find("8 lanes") != std::string::npos;
}

TEST(SpinLocks, EndInEverySpelling) {
  for (const char* take : {
           "while (atomic_cmpxchg(LOCK, 0, 1)) {}",
           "while (atomic_inc(LOCK)) atomic_dec(LOCK);",
           "while (*LOCK || atomic_or(LOCK, 1)) {}",
           "int old; do old = *LOCK & ~1; while (atomic_cmpxchg(LOCK, old, old | 1) != old);",
           "int old; do old = *LOCK; while (old || atomic_cmpxchg(LOCK, old, 1) != old);",
           ("int old; do { do old = *LOCK; while (atomic_cmpxchg(LOCK, old, old | 1) != old); }"
            "while (old);"),
           "volatile int got = 0; while (!got) got = !atomic_xchg(LOCK, 1);",
           "int got[2] = {0}; while (!got[i & 1]) if (!atomic_xchg(LOCK, 1)) got[bins[i] & 1] = 1;",
           "for (int n = 0; atomic_cmpxchg(LOCK + n % 2 * (bins[i] / 4), 0, 1); ++n) {}",
           "again: if (atomic_max(LOCK, 1)) goto again;",
       }) {
    Rig rig(R"(
      #define LOCK (locks + bins[i])
      kernel void k(volatile global int* counts, volatile global int* locks, global int* bins) {
        int i = get_global_id(0);
        TAKE
        counts[bins[i]] += 1;
        atomic_dec(LOCK);
      })",
            {.lanes = 8}, fmt::format("-D 'TAKE={}'", take));
    std::vector<int> counts(4);
    std::vector<int> locks(4);
    std::vector<int> bins = counting(64);
    for (int& bin : bins) bin %= 4;
    // These two take different locks, so a wrong choice shows without a hang.
    rig.launch(line(2), {counts, locks, bins});
    ASSERT_NE(Rig::summary().find("may wait for another item"), std::string::npos) << take;
    rig.launch(line(64), {counts, locks, bins});
    EXPECT_EQ(counts, (std::vector{17, 17, 16, 16})) << take;
  }
}

TEST(SpinLocks, AnItemMayWaitForAnEarlierOne) {
  for (const char* wait : {"while (!((volatile global int*)sums)[i - 1]) {}",
                           "while (!sums[i - 1]) mem_fence(CLK_GLOBAL_MEM_FENCE);"}) {
    Rig rig(R"(
      kernel void k(global int* sums) {
        int i = get_local_id(0);
        if (i > 0) { WAIT }
        atomic_xchg(sums + i, i > 0 ? atomic_add(sums + i - 1, 0) + 1 : 1);
      })",
            {.lanes = 8}, fmt::format("-D 'WAIT={}'", wait));
    std::vector<int> sums(32);
    rig.launch(line(32, 32), {sums});
    EXPECT_EQ(sums.back(), 32);
  }
}

TEST(SpinLocks, AQueueOfWorkThatOneItemFillsIsNoLock) {
  Rig rig(R"(
    kernel void k(global int* done, global int* notes) {
      local int left;
      if (get_local_id(0) == 0) left = 1000;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int rest = 0; rest > 0 || atomic_dec(&left) > 0;) {
        if (rest > 0) {
          --rest;
        } else {
          rest = get_local_id(0) % 3;
          if (atomic_xchg(notes, rest) == 2) atomic_inc(notes + 1);
          atomic_inc(done);
          if (atomic_xchg(notes, 0) == 7) atomic_inc(done);
        }
      }
    })",
          {.lanes = 8});
  std::vector<int> done(1);
  std::vector<int> notes(2);
  rig.launch(line(64, 32), {done, notes});
  EXPECT_EQ(done[0], 2000);
  EXPECT_TRUE(was_vectorised());
}

TEST(SpinLocks, LockFreeLoopsStayVectorCode) {
  for (const char* add_one : {
           "int old; do old = *at; while (atomic_cmpxchg(at, old, old + 1) != old);",
           "int old = *at, seen; while ((seen = atomic_cmpxchg(at, old, old + 1)) != old) old = "
           "seen;",
           "union { int i; float f; } old, sum; old.i = *at; for (;;) { sum.f = old.f + 0x1p-149f;"
           "int seen = atomic_cmpxchg(at, old.i, sum.i); if (seen == old.i) break; old.i = seen; }",
           "float rest = 0x1p-149f; while ((rest = atomic_xchg((global float*)at,"
           "atomic_xchg((global float*)at, 0.0f) + rest)) != 0) {}",
           "while (atomic_inc(others) < 64) atomic_inc(at);",
           "int slot = i % 3; while (atomic_cmpxchg(others + slot, 0, 1)) ++slot; atomic_inc(at);",
       }) {
    Rig rig(R"(
      kernel void k(volatile global int* at, global int* others) {
        int i = get_global_id(0);
        ADD_ONE
        atomic_add(at, 100);
      })",
            {.lanes = 8}, fmt::format("-D 'ADD_ONE={}'", add_one));
    std::vector<int> total(1);
    std::vector<int> others(128);
    rig.launch(line(64), {total, others});
    EXPECT_EQ(total[0], 64 * 101) << add_one;
    EXPECT_TRUE(was_vectorised()) << add_one;
  }
}

}  // namespace
}  // namespace surefoot::testing
