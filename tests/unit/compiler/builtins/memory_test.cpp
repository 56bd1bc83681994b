#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "unit/compiler/builtins/table.hpp"

namespace surefoot::testing {
namespace {

template <typename T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(Memory, VectorsMoveThroughEveryAddressSpaceAtAnyAlignment) {
  constexpr std::size_t items = 21;
  for (const auto& [type, width] : {std::pair{"char", 3},
                                    {"ushort", 16},
                                    {"float", 3},
                                    {"int", 8},
                                    {"double", 2},
                                    {"long", 4}}) {
    const std::string source = fmt::format(R"(
      kernel void run(constant {0}* in, global {0}* out, global int* size) {{
        local {0} shared[1 + 7 * {1}];
        {0} own[1 + {1}];
        size_t i = get_global_id(0), l = get_local_id(0);
        vstore{1}(vload{1}(i, in + 1), l, shared + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        vstore{1}(vload{1}(l, shared + 1), 0, own + 1);
        prefetch(out, 4);
        vstore{1}(vload{1}(0, own + 1), i, out + 1);
        *size = sizeof({0});
      }})",
                                           type, width);
    for (const Target target : engines) {
      std::vector<unsigned char> in(items * width * 8 + 64), out(in.size(), 0xEE), expected = out;
      for (std::size_t index = 0; index < in.size(); ++index) in[index] = index % 101;
      std::vector<int> size(1);
      launch(target, source, {in, out, size}, items, 7);
      std::copy_n(&in[size[0]], items * width * size[0], &expected[size[0]]);
      EXPECT_EQ(out, expected) << type << width << " on " << name_of(target);
    }
  }
}

TEST(Memory, AlignedTriplesOfHalvesStepByFour) {
  const std::string source = R"(
    kernel void run(global half* packed, global half* aligned, global float* back) {
      size_t i = get_global_id(0);
      float3 v = (float3)(1024) + convert_float3((int3)(0, 1, 2) + 3 * (int)i);
      vstore_half3(v, i, packed);
      vstorea_half3_rtz(convert_double3(v) + 0.75, i, aligned);
      vstore3(vload_half3(i, packed) + vloada_half3(i, aligned), i, back);
    })";
  constexpr std::size_t items = 19;
  constexpr std::uint16_t half_1024 = 0x6400;  // From here on, halves step by one.
  for (const Target target : all_targets) {
    std::vector<std::uint16_t> packed(3 * items), aligned(4 * items, 7);
    std::vector<float> back(3 * items);
    launch(target, source, {packed, aligned, back}, items);
    EXPECT_EQ(packed, counting(3 * items, half_1024));
    for (std::size_t index = 0; index < back.size(); ++index) {
      EXPECT_EQ(aligned[index / 3 * 4 + index % 3], half_1024 + index);
      EXPECT_EQ(aligned[index / 3 * 4 + 3], 7);
      EXPECT_EQ(back[index], 2 * (1024 + index));
    }
  }
}

TEST(Memory, SecondResultsGoToEveryAddressSpace) {
  const std::string source = R"(
    void split(float2 x, float2* whole) { modf(x, whole); }
    kernel void run(global float2* wholes, global int2* exponents) {
      local int2 shared[5];
      size_t i = get_global_id(0), l = get_local_id(0);
      split((float2)(2 * i + 0.5f, 2 * i + 1.5f), wholes + i);
      frexp(ldexp((float2)(0.5f, 1), 2 * (int)i), shared + l);
      exponents[i] = shared[l];
    })";
  for (const Target target : engines) {
    std::vector<float> wholes(40);
    std::vector<int> exponents(40);
    launch(target, source, {wholes, exponents}, 20, 5);
    EXPECT_EQ(wholes, counting<float>(40));
    EXPECT_EQ(exponents, counting<int>(40));
  }
}

/// Every work-item applies each operation to one cell, with an operand of either sign.
template <typename T>
void check_atomics(const char* type, const char* prefix, bool local) {
  const std::string source =
      fmt::format(R"(
    kernel void run(global {0}* out, global {0}* tickets, global {0}* displaced) {{
      local {0} shared[12];
      {2} {0}* cells = {3};
      size_t i = get_global_id(0);
      {0} v = ({0})(i * 0x9E3779B97F4A7C15UL);
      if (get_local_id(0) < 12) shared[get_local_id(0)] = get_local_id(0) == 6 ? -1 : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      {1}add(cells, v), {1}sub(cells + 1, v), {1}dec(cells + 2), {1}min(cells + 3, v);
      {1}max(cells + 4, v), {1}or(cells + 5, v & 0x5F0), {1}and(cells + 6, v | ~({0})0x5F0);
      {1}xor(cells + 7, v);
      tickets[i] = {1}inc(cells + 8);
      displaced[i] = {1}xchg(cells + 9, ({0})i + 1);
      {0} seen = 0, guess;
      do seen = {1}cmpxchg(cells + 10, guess = seen, seen + 3); while (seen != guess);
      barrier(CLK_LOCAL_MEM_FENCE);
      if ({4} && i < 12) out[i] = shared[i];
    }})",
                  type, prefix, local ? "local" : "global", local ? "shared" : "out", local);
  const std::size_t items = local ? 50 : 20000;
  using Unsigned = std::make_unsigned_t<T>;
  std::vector<T> expected(12);
  expected[6] = static_cast<T>(-1);
  const std::vector<T> initial = expected;
  for (std::size_t item = 0; item < items; ++item) {
    const auto v = static_cast<T>(item * 0x9E3779B97F4A7C15UL);
    const auto sum = static_cast<Unsigned>(expected[0]) + v;
    expected = {T(sum),
                T(-sum),
                T(expected[2] - 1),
                std::min(expected[3], v),
                std::max(expected[4], v),
                T(expected[5] | (v & 0x5F0)),
                T(expected[6] & (v | ~T{0x5F0})),
                T(expected[7] ^ v),
                T(item + 1),
                0,
                T(3 * (item + 1)),
                0};
  }
  for (const Target target : engines) {
    SCOPED_TRACE(fmt::format("{}* on {} {} on {}", prefix, local ? "local" : "global", type,
                             name_of(target)));
    std::vector<T> out = initial, tickets(items), displaced(items);
    launch(target, source, {out, tickets, displaced}, items, 50);
    displaced.push_back(std::exchange(out[9], 0));
    std::ranges::sort(tickets);
    std::ranges::sort(displaced);
    EXPECT_EQ(out, expected);
    EXPECT_TRUE(tickets == counting<T>(items));
    EXPECT_TRUE(displaced == counting<T>(items + 1));
  }
}

TEST(Memory, AtomicsLoseNoUpdate) {
  for (const bool local : {false, true}) {
    check_atomics<std::int32_t>("int", local ? "atom_" : "atomic_", local);
    check_atomics<std::uint32_t>("uint", local ? "atomic_" : "atom_", local);
    check_atomics<std::int64_t>("long", "atom_", local);
    check_atomics<std::uint64_t>("ulong", "atom_", local);
  }
}

TEST(Memory, TheLastGroupToArriveSeesWhatTheOthersFenced) {
  const std::string source = R"(
    kernel void run(volatile global float* parts, global uint* arrived, global float* total) {
      if (get_local_id(0) != 0) return;
      parts[get_group_id(0)] = get_group_id(0);
      write_mem_fence(CLK_GLOBAL_MEM_FENCE);
      mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
      if (atomic_inc(arrived) != get_num_groups(0) - 1) return;
      read_mem_fence(CLK_GLOBAL_MEM_FENCE);
      float sum = 0;
      for (uint i = 0; i < get_num_groups(0); ++i) sum += parts[i];
      total[1] = atomic_xchg(total, sum);
    })";
  for (const Target target : engines) {
    std::vector<float> parts(2000), total{0.25F, 0};
    std::vector<unsigned> arrived(1);
    launch(target, source, {parts, arrived, total}, 8 * parts.size(), 8);
    EXPECT_EQ(total, (std::vector<float>{1999 * 1000, 0.25F}));
  }
}

TEST(Memory, AsyncCopiesMoveWholeElementsWithTheirStrides) {
  const std::string source = R"(
    kernel void run(global const int3* in, global int3* dense, global int3* sparse) {
      local int3 a[11], b[11];
      size_t g = get_group_id(0);
      event_t events[2];
      events[0] = async_work_group_copy(a, in + 11 * g, 11, 0);
      events[1] = async_work_group_strided_copy(b, in + g, 11, 3, 0);
      wait_group_events(2, events);
      for (size_t l = get_local_id(0); l < 11; l += get_local_size(0)) a[l] += 1000, b[l] += 2000;
      barrier(CLK_LOCAL_MEM_FENCE);
      event_t event = async_work_group_copy(dense + 11 * g, a, 11, 0);
      event = async_work_group_strided_copy(sparse + g, b, 11, 3, event);
      wait_group_events(1, &event);
    })";
  for (const Target target : engines) {
    std::vector<int> in = counting<int>(3 * 11 * 4), dense(in.size()), sparse(in.size());
    launch(target, source, {in, dense, sparse}, 3 * 5, 5);
    for (std::size_t index = 0; index < in.size(); ++index) {
      if (index % 4 == 3) continue;
      EXPECT_EQ(dense[index], 1000 + index);
      EXPECT_EQ(sparse[index], 2000 + index);
    }
  }
}

}  // namespace
}  // namespace surefoot::testing
