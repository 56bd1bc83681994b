#include "devices/probe/known_answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "devices/discovery/identity.hpp"
#include "devices/probe/features.hpp"

namespace surefoot::registry {
namespace {

constexpr std::string_view common_source = R"(
kernel void surefoot_self_test_arithmetic(global float* out, global const int* in, float scale) {
  size_t i = get_global_id(0);
  int n = in[i];
  out[i] = scale * n + (n / 7 - n % 5 + (n & 12)) + 0.25f;
}

kernel void surefoot_self_test_transposition(global float* out, global const float* in) {
  size_t column = get_global_id(0), row = get_global_id(1);
  out[column * get_global_size(1) + row] = in[row * get_global_size(0) + column];
}

kernel void surefoot_self_test_barriers(global int* out, global const int* in, local int* sums) {
  size_t i = get_local_id(0);
  sums[i] = in[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) sums[i] += sums[i + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = sums[0];
}

kernel void surefoot_self_test_atomics(global int* out, global const int* in) {
  int n = in[get_global_id(0)];
  atomic_inc(out);
  atomic_add(out + 1, n);
  atomic_max(out + 2, n);
}

kernel void surefoot_self_test_large_sizes(global uint* out, global const uint* in) {
  out[get_global_id(0)] = in[get_global_id(0)] ^ (uint)get_group_id(0);
}

typedef struct { char tag; int count; short step; float weight; } ProbeRecord;

kernel void surefoot_self_test_structs(global float* out, global const ProbeRecord* in, ProbeRecord base) {
  ProbeRecord own = in[get_global_id(0)];
  out[get_global_id(0)] =
      own.tag * base.step + own.count * base.weight + own.step * base.tag + own.weight + base.count;
}
)";

constexpr std::string_view double_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void surefoot_self_test_doubles(global double* out, global const double* in, double scale) {
  size_t i = get_global_id(0);
  out[i] = in[i] * scale + 1.0;
}
)";

constexpr std::string_view int64_atomics_source = R"(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void surefoot_self_test_int64_atomics(global long* out, global const long* in) {
  atom_inc(out);
  atom_add(out + 1, in[get_global_id(0)]);
  atom_cmpxchg(out + 2, 0L, in[0]);
}
)";

template <typename T>
Bytes as_bytes(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::byte*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

template <typename In, typename Out>
TestLaunch make_launch(const std::vector<In>& input, const std::vector<Out>& expected,
                       const std::vector<Argument>& more_arguments = {}) {
  const auto spell = [](const std::byte* output, std::size_t index) {
    Out value{};
    std::memcpy(&value, output + index * sizeof value, sizeof value);
    return fmt::format("{}", value);
  };
  return {.grid = {.global = {input.size(), 1, 1}},
          .input = as_bytes(input),
          .more_arguments = more_arguments,
          .expected = as_bytes(expected),
          .element_size = sizeof(Out),
          .spell = spell};
}

/// Small numbers of both signs, in no order.
std::vector<int> scattered(std::size_t count) {
  std::vector<int> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = static_cast<int>(i * 37 % 211) - 90;
  return numbers;
}

TestLaunch arithmetic(std::uint64_t /*group_size*/) {
  constexpr float scale = 1.5F;
  const std::vector<int> input = scattered(67);
  std::vector<float> expected(input.size());
  std::ranges::transform(input, expected.begin(), [](int n) {
    const int whole = n / 7 - n % 5 + (n & 12);
    return scale * static_cast<float>(n) + static_cast<float>(whole) + 0.25F;
  });
  return make_launch(input, expected, {ValueArgument{bytes_of(scale)}});
}

TestLaunch transposition(std::uint64_t /*group_size*/) {
  TestLaunch launch = make_launch<float, float>({1, 2, 3, 4, 5, 6}, {1, 4, 2, 5, 3, 6});
  launch.grid = {.dimensions = 2, .global = {3, 2, 1}};
  return launch;
}

TestLaunch barriers(std::uint64_t group_size) {
  const std::vector<int> input = scattered(3 * group_size);
  std::vector<int> expected;
  for (auto group = input.begin(); group != input.end(); group += group_size) {
    expected.insert(expected.end(), group_size, std::accumulate(group, group + group_size, 0));
  }
  TestLaunch launch = make_launch(input, expected, {LocalArgument{group_size * sizeof(int)}});
  launch.grid.local = {group_size, 1, 1};
  return launch;
}

TestLaunch atomics(std::uint64_t /*group_size*/) {
  constexpr int count = 4096;
  const std::vector<int> input = scattered(count);
  return make_launch<int, int>(
      input, {count, std::accumulate(input.begin(), input.end(), 0), std::ranges::max(input)});
}

TestLaunch structs(std::uint64_t /*group_size*/) {
  struct ProbeRecord {
    std::int8_t tag;
    std::int32_t count;
    std::int16_t step;
    float weight;
  };
  static constexpr ProbeRecord base{3, 1000, -7, 0.5F};
  const std::vector<ProbeRecord> input{
      {-1, 70001, 300, 0.125F}, {100, -8, -2, 16.5F}, {7, 0, 9, -2.0F}};
  std::vector<float> expected(input.size());
  std::ranges::transform(input, expected.begin(), [](const ProbeRecord& own) {
    const int whole = own.tag * base.step + own.step * base.tag + base.count;
    return static_cast<float>(whole) + static_cast<float>(own.count) * base.weight + own.weight;
  });
  return make_launch(input, expected, {ValueArgument{bytes_of(base)}});
}

/// Over a million items in over 65,535 groups, and transfers of more than one staged piece.
TestLaunch large_sizes(std::uint64_t group_size) {
  const std::uint64_t local = std::min<std::uint64_t>(group_size, 16);
  std::vector<std::uint32_t> input((std::size_t{1} << 20) + 4112);
  std::vector<std::uint32_t> expected(input.size());
  for (std::uint32_t index = 0; index < input.size(); ++index) {
    input[index] = (index + 1) * 2654435761U;
    expected[index] = input[index] ^ static_cast<std::uint32_t>(index / local);
  }
  TestLaunch launch = make_launch(input, expected);
  launch.grid.local = {local, 1, 1};
  return launch;
}

/// Each result needs more digits than a float has.
TestLaunch doubles(std::uint64_t /*group_size*/) {
  return make_launch<double, double>({0x1p-42, 0x1p40, -0x1.00000001p0, 0x1.0000000001p30},
                                     {1 + 0x3p-42, 0x3p40 + 1, -2 - 0x3p-32, 0x3p30 + 0x3p-10 + 1},
                                     {ValueArgument{bytes_of(3.0)}});
}

/// Nearly every addition carries into the upper half.
TestLaunch int64_atomics(std::uint64_t /*group_size*/) {
  constexpr std::int64_t count = 4096;
  std::vector<std::int64_t> input(count);
  std::iota(input.begin(), input.end(), 0x1'f000'0000);
  return make_launch<std::int64_t, std::int64_t>(
      input, {count, std::accumulate(input.begin(), input.end(), std::int64_t{0}), input.front()});
}

}  // namespace

std::vector<Suite> suites_for(const DeviceInfo& device) {
  std::vector<Suite> suites{{"build",
                             false,
                             common_source,
                             {{"arithmetic", arithmetic},
                              {"transposition", transposition},
                              {"barriers", barriers},
                              {"atomics", atomics},
                              {"structs", structs}}}};
  // A simulator would take minutes.
  if (kind_of(device) != Kind::simulator)
    suites.front().tests.push_back({"large_sizes", large_sizes});
  if (Features::of(device).has(Feature::doubles)) {
    suites.push_back({doubles_test, true, double_source, {{doubles_test, doubles}}});
  }
  if (Features::of(device).has(Feature::int64_base_atomics)) {
    suites.push_back(
        {int64_atomics_test, true, int64_atomics_source, {{int64_atomics_test, int64_atomics}}});
  }
  return suites;
}

}  // namespace surefoot::registry
