// Memory that kernels reach through casts, components and pointers that leave their buffer.

#include <gtest/gtest.h>

#include <numeric>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

class Memory : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Memory, ::testing::ValuesIn(every_mode()),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Memory, AUniformPrivateArrayIsUpdatedOnceWhateverWayLanesTake) {
  Rig rig(R"(
    kernel void k(global int* out, global int* side, global const int* in, uint p) {
      uint i = get_global_id(0);
      int table[4] = {0, 0, 0, 0};
      if ((p > 5 && in[0] > 5) || (in[i] & 1)) {
        side[i] = 1;
        if (i < 5) side[i + 32] = in[i];
      }
      table[p & 3] += 1;
      out[i] = table[in[3] & 3];
    })",
          GetParam());
  std::vector<int> out(32);
  std::vector<int> side(64);
  std::vector<int> in = counting(32);
  rig.launch(line(32), {out, side, in, 3});
  EXPECT_EQ(out, std::vector(32, 1));
}

TEST_P(Memory, RowsOfAnyLengthAreWalkedToTheBuffersVeryEnd) {
  Rig rig(R"(
    kernel void k(global const uchar* bytes, global float* sums, int length) {
      int i = get_global_id(0);
      if (i % 5 == 1) return;
      for (int j = 1; j < length; ++j) sums[i * length + j] = sums[i * length + j - 1] + bytes[i * length + j];
    })",
          GetParam());
  for (const std::size_t length : {1, 2, 8, 9, 13, 34}) {
    std::vector<std::uint8_t> bytes(70 * length);
    std::iota(bytes.begin(), bytes.end(), 3);
    std::vector<float> sums(bytes.size(), 1);
    std::vector<float> wanted = sums;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (at % length != 0 && at / length % 5 != 1)
        wanted[at] = wanted[at - 1] + static_cast<float>(bytes[at]);
    }
    rig.launch(line(70), {bytes, sums, static_cast<int>(length)});
    EXPECT_EQ(sums, wanted) << length;
  }
}

TEST_P(Memory, NeighbouringIndicesAndShortTablesAreNotReadPastTheirEnds) {
  Rig rig(R"(
    kernel void k(global const double* wide, global const int* in, constant int* table, global int* out, int n) {
      int i = get_global_id(0);
      if (i < n) out[i] = in[min(i + 2, n - 1)] + table[in[i] % 3] * 1000 + wide[(n - 1 - i) / 3];
    })",
          GetParam());
  for (const int n : {3, 64, 101}) {
    std::vector<int> in = counting(n);
    std::vector<double> wide(in.begin(), in.begin() + (n + 2) / 3);
    std::vector<int> table{5, 6, 7};
    std::vector<int> out(n);
    rig.launch(line(128), {wide, in, table, out, n});
    for (int i = 0; i < n; ++i)
      ASSERT_EQ(out[i], std::min(i + 2, n - 1) + (5 + i % 3) * 1000 + (n - 1 - i) / 3) << i;
  }
}

TEST_P(Memory, AWindowThatAnEdgeCutsIsWalkedInItsOwnOrder) {
  for (const char* loop :
       {"for (int j = max(-r, -x); j <= min(r, n - 1 - x); ++j) ADD(x + j);",
        "for (int j = min(r, x); j >= max(-r, x + 1 - n); --j) ADD(x - j);",
        "for (long j = x < r ? r - x : 0; j <= 2 * r && x + j - r < n; ++j) ADD(x + j - r);",
        "for (int j = max(x - r, 0); j <= min(x + r, n - 1); ++j) ADD(j);"}) {
    Rig rig(fmt::format(R"(
      #define ADD(at) sum = sum * 3 + in[at] * ++taps
      kernel void k(global const int* in, global uint* out, int n, int r) {{
        int x = get_global_id(0);
        uint sum = 0, taps = 0;
        if (x >= n) return;
        {}
        out[x] = sum;
      }})",
                        loop),
            GetParam());
    for (const auto& [n, radius] : {std::pair(128, 2), {70, 5}, {100, 40}, {3, 4}, {64, 0}}) {
      std::vector<int> in = counting(n);
      std::vector<std::uint32_t> out(n);
      rig.launch(line(128), {in, out, n, radius});
      for (int x = 0; x < n; ++x) {
        std::uint32_t sum = 0;
        std::uint32_t taps = 0;
        for (int at = std::max(x - radius, 0); at <= std::min(x + radius, n - 1); ++at)
          sum = sum * 3 + at * ++taps;
        ASSERT_EQ(out[x], sum) << loop << ' ' << n << ' ' << x;
      }
    }
  }
}

TEST_P(Memory, NonTemporalStoresNeedNoAlignment) {
  Rig rig(
      "kernel void k(global int* out, int first, int n) { int i = get_global_id(0);"
      "  if (i < n) __builtin_nontemporal_store(i, out + first + i); }",
      GetParam());
  for (const int first : {0, 3}) {
    std::vector<int> out(256);
    rig.launch(line(256), {out, first, 250});
    EXPECT_EQ(std::vector(out.begin() + first, out.begin() + first + 250), counting(250));
    EXPECT_EQ(out.back(), 0);
  }
}

TEST_P(Memory, PrivateWordsMayBeReadInPairsFromAnyWord) {
  for (const char* pair : {"as_ulong(*(uint2*)(u.words + at))", "*(ulong*)(u.words + at)"}) {
    Rig rig(R"(
      kernel void k(global ulong* out, uint at) {
        uint i = get_global_id(0);
        union { ulong pairs[4]; uint words[8]; } u;
        for (int j = 0; j < 4; j++) u.pairs[j] = upsample(100 * i + 2 * j + 1, 100 * i + 2 * j);
        out[i] = PAIR;
      })",
            GetParam(), fmt::format("-D 'PAIR={}'", pair));
    std::vector<std::uint64_t> out(32);
    rig.launch(line(32), {out, 3});
    for (std::uint64_t i = 0; i < 32; ++i) ASSERT_EQ(out[i], ((100 * i + 4) << 32) + 100 * i + 3);
  }
}

TEST_P(Memory, VectorsAndTheirStructsNeedOnlyTheAlignmentOfTheirElements) {
  for (const char* type : {"int4", "struct { int4 v; }"}) {
    Rig rig(R"(
      typedef TYPE Four;
      kernel void k(global int* out, global const int* in, int count) {
        int i = get_global_id(0), words[20];
        for (int j = 0; j < count; j++) ((Four*)(words + count - 3))[j] = ((global Four*)(in + 1))[j];
        out[i] = words[1 + i % 16];
      })",
            GetParam(), fmt::format("-D 'TYPE={}'", type));
    std::vector<int> out(32);
    std::vector<int> in = counting(20);
    rig.launch(line(32), {out, in, 4});
    for (int i = 0; i < 32; ++i) ASSERT_EQ(out[i], 1 + i % 16) << type;
  }
}

TEST_P(Memory, ItemsMayWriteDifferentComponentsOfOneVector) {
  for (const char* write : {"if (i & 1) v->y = i, v->w = i; else v->x = i, v->z = i",
                            "if (i & 1) v->odd = i; else v->zx = i",
                            "(*v)[i & 1] = i; (*v)[2 + (i & 1)] = (*v)[i & 1]"}) {
    Rig rig(R"(
      kernel void k(global int4* out, global int4* copy) {
        local int4 shared[16];
        int i = get_local_id(0);
        { global int4* v = out + i / 2; WRITE; }
        { local int4* v = shared + i / 2; WRITE; }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 16) copy[i] = shared[i];
      })",
            GetParam(), fmt::format("-D 'WRITE={}'", write));
    std::vector<int> out(64, -1);
    std::vector<int> copy(64);
    rig.launch(line(32, 32), {out, copy});
    for (int at = 0; at < 64; ++at) ASSERT_EQ(out[at], at / 4 * 2 + at % 2) << write;
    EXPECT_EQ(copy, out);
  }
}

TEST_P(Memory, APointerMayLeaveItsBufferAndComeBack) {
  Rig rig(R"(
    kernel void k(global int* out, global const int* chunk, uint first, int rounds) {
      uint i = get_global_id(0);
      global const int* whole = chunk - first;
      int sum = whole[first + i] + whole[first + (i ^ 1)] + whole[(size_t)first + (i ^ 2)];
      for (int j = 0; j < rounds; ++j, whole += first + 1L) sum += whole[(1L - j) * first + (i ^ 3) - j];
      out[i] = sum;
    })",
          GetParam());
  for (const std::uint32_t first : {0U, 1U << 29, 3U << 30, 0xffffffe0U}) {
    std::vector<int> out(32);
    std::vector<int> chunk = counting(32);
    rig.launch(line(32), {out, chunk, first, 3});
    for (int i = 0; i < 32; ++i) ASSERT_EQ(out[i], i + (i ^ 1) + (i ^ 2) + 3 * (i ^ 3)) << first;
  }
}

TEST_P(Memory, AnyOffsetMayTakeBackAnUnsignedIndex) {
  Rig rig(R"(
    kernel void k(global int* out, global const int* chunk, long back, int half_back, uint first, int rounds) {
      uint id = get_global_id(0), i = first + id;
      out[id] = (chunk + back)[i];
      out[id + 32] = *(chunk + (i + 1) + back - 1);
      out[id + 64] = (chunk + half_back + half_back)[i];
      global const int* far = chunk + (i + 2);
      for (int round = 0; round < rounds; ++round) far -= 1000;
      out[id + 96] = far[-2];
      // For the first item this lies far past the buffer, and not just before it.
      out[id + 128] = chunk + (id - 1) < chunk + rounds % 2 + 32 ? id : 2 * id + 7;
    })",
          GetParam());
  for (const std::int64_t first : {1000L, 2'147'484'000L, 3'000'000'000L}) {
    std::vector<int> out(160);
    std::vector<int> chunk = counting(32);
    rig.launch(line(32), {out, chunk, -first, static_cast<int>(-first / 2),
                          static_cast<std::uint32_t>(first), static_cast<int>(first / 1000)});
    for (int at = 0; at < 160; ++at)
      ASSERT_EQ(out[at], at == 128 ? 7 : at % 32) << at << " with " << first;
  }
}

}  // namespace
}  // namespace surefoot::testing
