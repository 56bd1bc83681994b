// Memory that kernels reach through casts, components and pointers that leave their buffer.

#include <gtest/gtest.h>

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
