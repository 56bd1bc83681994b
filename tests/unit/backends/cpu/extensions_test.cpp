// Halves, bit fields, integer dot products and float atomics, against the host's own arithmetic.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

const std::string with_halves = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

class Extensions : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Extensions,
                         ::testing::Values(Mode{}, Mode{.lanes = 1},
                                           Mode{.lanes = 4, .target = os::targets().front()}),
                         [](const auto& info) { return name_of(info.param); });

using Half = std::uint16_t;
constexpr double largest_half = 65504;
constexpr double half_overflow = std::numeric_limits<double>::infinity();

double value_of(Half half) {
  const int exponent = half >> 10 & 31;
  const int fraction = half & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? half_overflow : std::nan(""))
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return half >> 15 != 0 ? -size : size;
}

double ulp_at(double x) {
  return std::ldexp(1, std::clamp(std::ilogb(x), -14, 15) - 10);
}

double nearest_half(double x) {
  const double rounded = std::nearbyint(x / ulp_at(x)) * ulp_at(x);
  return std::abs(rounded) > largest_half ? std::copysign(half_overflow, x) : rounded;
}

double half_below(double x) {
  if (x > largest_half && x != half_overflow) return largest_half;
  return nearest_half(std::floor(x / ulp_at(x)) * ulp_at(x));
}

double next_half(double from, double towards) {
  if (std::isunordered(from, towards)) return from + towards;
  if (from == towards) return towards;
  const double start = std::clamp(from, -65536.0, 65536.0);
  return towards < from ? half_below(start - 1e-9) : -half_below(-start - 1e-9);
}

struct HalfCase {
  const char* expression;
  double (*exact)(double x, double y, double z);
  double ulps = 0;  ///< Beyond correct rounding.
};

TEST_P(Extensions, HalvesHaveArithmeticAndBuiltins) {
  // clang-format off
  const std::vector<HalfCase> cases{
      {"x + y", [](double x, double y, double) { return x + y; }},
      {"x / y", [](double x, double y, double) { return x / y; }},
      {"(x - y) * z", [](double x, double y, double z) { return nearest_half(x - y) * z; }},
      {"x * y + z", [](double x, double y, double z) { return x * y + z; }, 1},
      {"fma(x, y, z)", [](double x, double y, double z) { return x * y + z; }},
      {"sqrt(x)", [](double x, double, double) { return std::sqrt(x); }},
      {"exp((half2)(y, x)).y", [](double x, double, double) { return std::exp(x); }, 1},
      {"pow(x, 5.0h)", [](double x, double, double) { return std::pow(x, 5); }, 1},
      {"(sincos(x, &t), t)", [](double x, double, double) { return std::cos(x); }, 1},
      {"length((half3)(1, 2, x))", [](double x, double, double) { return std::sqrt(5 + x * x); }, 1},
      {"nextafter(x, y)", [](double x, double y, double) { return next_half(x, y); }},
      {"fract(x, &t)", [](double x, double, double) {
         return std::isinf(x) ? 0 : std::min(x - std::floor(x), 0x1.ffcp-1); }},
      {"isless(x, y) + 2 * isnan(x)", [](double x, double y, double) {
         return (x < y ? 1.0 : 0) + (std::isnan(x) ? 2 : 0); }},
      {"convert_half_rtn((float)x * y)", [](double x, double y, double) { return half_below(x * y); }},
      {"convert_half_rtp(3 * convert_int_sat_rtn(clamp(x, -6e4h, 6e4h)) * !isnan(x))", [](double x, double, double) {
         return std::isnan(x) ? 0 : -half_below(-3 * std::floor(std::clamp(x, -6e4, 6e4))); }},
  };
  // clang-format on
  std::string source = with_halves + R"(
    kernel void k(global const half* in, global half* out) {
      int i = get_global_id(0), n = get_global_size(0);
      half x = in[i], y = in[n + i], z = in[2 * n + i], t;)";
  for (const HalfCase& each : cases)
    source += std::string("out[i] = ") + each.expression + "; i += n;\n";

  constexpr std::size_t count = 1 << 16;
  std::vector<Half> in(3 * count);
  std::iota(in.begin(), in.end(), 0);
  std::mt19937 random(1);
  std::shuffle(in.begin() + count, in.end(), random);
  std::vector<Half> out(cases.size() * count);
  Rig(source + "}", GetParam()).launch(line(count), {in, out});
  for (std::size_t at = 0; at < out.size(); ++at) {
    const auto& [expression, exact, ulps] = cases[at / count];
    const auto operand = [&](int index) { return value_of(in[index * count + at % count]); };
    const double expected = nearest_half(exact(operand(0), operand(1), operand(2)));
    const double got = value_of(out[at]);
    ASSERT_TRUE(got == expected || (std::isnan(got) && std::isnan(expected)) ||
                std::abs(got - expected) <= ulps * ulp_at(expected))
        << expression << " of " << operand(0) << ", " << operand(1) << ", " << operand(2) << " is "
        << got << ", not " << expected;
  }
}

template <typename T>
void check_bit_fields(const Mode& mode, const std::string& type) {
  constexpr unsigned width = 8 * sizeof(T);
  std::mt19937_64 random(1);
  std::vector<T> in;
  for (unsigned offset = 0; offset <= width; ++offset) {
    for (unsigned count = 0; offset + count <= width; ++count)
      in.insert(in.end(), {T(random()), T(random()), T(offset), T(count)});
  }
  std::vector<T> out(in.size());
  Rig(R"(
    kernel void k(global const T4* in, global T4* out) {
      T4 x = in[get_global_id(0)];
      out[get_global_id(0)] =
          (T4)(bitfield_insert(x.x, x.y, x.z, x.w), bitfield_extract_unsigned(x, x.z, x.w).x,
               bitfield_extract_signed(x.x, x.z, x.w), bit_reverse(x.x));
    })",
      mode, "-DT4=" + type + "4")
      .launch(line(in.size() / 4), {in, out});
  for (std::size_t at = 0; at < in.size(); at += 4) {
    const unsigned offset = in[at + 2];
    const unsigned count = in[at + 3];
    const auto bit = [&](int operand, unsigned index) { return T(in[at + operand] >> index & 1); };
    std::vector<T> expected(4);
    for (unsigned index = 0; index < width; ++index) {
      const bool is_in_field = index >= offset && index < offset + count;
      expected[0] |= (is_in_field ? bit(1, index - offset) : bit(0, index)) << index;
      if (index < count) expected[1] |= bit(0, offset + index) << index;
      if (count != 0) expected[2] |= bit(0, offset + std::min(index, count - 1)) << index;
      expected[3] |= bit(0, width - 1 - index) << index;
    }
    ASSERT_EQ(std::vector(&out[at], &out[at] + 4), expected) << count << " bits at " << offset;
  }
}

TEST_P(Extensions, BitFieldsMayBeEmptyOrWhole) {
  check_bit_fields<std::uint8_t>(GetParam(), "uchar");
  check_bit_fields<std::uint64_t>(GetParam(), "ulong");
}

TEST_P(Extensions, DotProductsOfBytesSaturateOnlyWhenTheyAccumulate) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> in;
  for (const std::uint32_t edge : {0U, 0x80000000U}) {
    for (int i = 0; i < 100; ++i) {
      for (const auto word : {random(), random(), edge + random() % 100'000 - 50'000})
        in.push_back(static_cast<std::uint32_t>(word));
    }
  }
  std::vector<std::int64_t> out(200 * 4);
  Rig(R"(
    kernel void k(global const uint* in, global long4* out) {
      uint3 x = vload3(get_global_id(0), in);
      out[get_global_id(0)] = (long4)(
          dot(as_char4(x.x), as_uchar4(x.y)), dot_4x8packed_ss_int(x.x, x.y),
          dot_acc_sat(as_uchar4(x.x), as_uchar4(x.y), x.z),
          dot_acc_sat_4x8packed_us_int(x.x, x.y, x.z));
    })",
      GetParam())
      .launch(line(200), {in, out});
  for (std::size_t i = 0; i < 200; ++i) {
    const auto dot = [&](auto left, auto right) {
      std::int64_t sum = 0;
      for (const int shift : {0, 8, 16, 24})
        sum += decltype(left)(in[3 * i] >> shift) * decltype(right)(in[3 * i + 1] >> shift);
      return sum;
    };
    const std::int8_t with_sign = 0;
    const std::uint8_t without = 0;
    const std::vector<std::int64_t> expected{
        dot(with_sign, without), dot(with_sign, with_sign),
        std::min<std::int64_t>(dot(without, without) + in[3 * i + 2], UINT32_MAX),
        std::clamp<std::int64_t>(dot(without, with_sign) + static_cast<int>(in[3 * i + 2]),
                                 INT32_MIN, INT32_MAX)};
    ASSERT_EQ(std::vector(&out[4 * i], &out[4 * i] + 4), expected) << i;
  }
}

TEST_P(Extensions, SumsOfProductsOfBytesKeepTheirOtherTerms) {
  std::mt19937 random(2);
  std::vector<std::uint32_t> in(101);
  std::ranges::generate(in, random);
  std::vector<std::uint32_t> out(100);
  Rig(R"(
    #define PRODUCT(x, y, j) (x >> 8 * j & 255) * (y >> 8 * j & 255)
    kernel void k(global const uint* in, global uint* out) {
      uint i = get_global_id(0), x = in[i], y = in[i + 1], z = in[0];
      out[i] = PRODUCT(x, y, 0) + i + PRODUCT(y, x, 2) + PRODUCT(x, y, 3) + PRODUCT(x, y, 1) +
               PRODUCT(y, z, 0) + PRODUCT(y, z, 1) + PRODUCT(y, z, 3) +
               dot_4x8packed_uu_uint(z, x);
    })",
      GetParam())
      .launch(line(100), {in, out});
  for (std::uint32_t i = 0; i < 100; ++i) {
    const auto byte = [&](std::uint32_t word, unsigned j) { return in[word] >> 8 * j & 255; };
    std::uint32_t expected = i - byte(i + 1, 2) * byte(0, 2);
    for (unsigned j = 0; j < 4; ++j)
      expected += byte(i, j) * byte(i + 1, j) + (byte(i, j) + byte(i + 1, j)) * byte(0, j);
    ASSERT_EQ(out[i], expected) << i;
  }
}

TEST_P(Extensions, AtomicsTakeFloatsOfEverySize) {
  Rig rig(with_halves + R"(
    kernel void k(global atomic_float* singles, global atomic_double* doubles,
                  global atomic_half* halves) {
      local atomic_float in_group;
      int i = get_global_id(0);
      atomic_init(&in_group, 0);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_fetch_add_explicit(&in_group, i, memory_order_relaxed);
      atomic_fetch_sub(doubles + i % 2, i);
      atomic_fetch_min(singles + 1, i == 7 ? NAN : 10.0f - i);
      atomic_fetch_add(halves, 1.0h);
      atomic_fetch_max(halves + 1, (half)i);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) atomic_fetch_add(singles, atomic_load(&in_group));
    })",
          GetParam(), opencl_c_3);
  std::vector<float> singles(2);
  std::vector<double> doubles(2);
  std::vector<Half> halves(2);
  rig.launch(line(1000, 50), {singles, doubles, halves});
  EXPECT_EQ(singles, (std::vector<float>{499'500, -989}));
  EXPECT_EQ(doubles, (std::vector<double>{-249'500, -250'000}));
  EXPECT_EQ(value_of(halves[0]), 1000);
  EXPECT_EQ(value_of(halves[1]), 999);
}

TEST_P(Extensions, AtomicTypesNeedNoLanguageVersion) {
  Rig rig(R"(
    kernel void k(global float* sum) {
      atomic_fetch_add_explicit((volatile global atomic_float*)sum, (float)get_global_id(0),
                                memory_order_relaxed, memory_scope_device);
    })",
          GetParam());
  std::vector<float> sum(1);
  rig.launch(line(1000, 50), {sum});
  EXPECT_EQ(sum[0], 499'500);
}

}  // namespace
}  // namespace surefoot::testing
