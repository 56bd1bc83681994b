#include <Random123/philox.h>

#include <cmath>
#include <random>

#include "unit/api/support.hpp"

namespace surefoot::testing {
namespace {

constexpr std::uint64_t philox_seed = 0x0123'4567'89ab'cdef;
constexpr std::uint64_t first_stream = 0xffff'ff80;  // The streams cross 32 bits.
constexpr std::size_t streams = 256;

constexpr std::string_view drawing = R"(
  #include <surefoot/philox.h>
  kernel void draw(global double* out, ulong seed, ulong first) {
    const size_t i = get_global_id(0);
    Philox random = philox_stream(seed, first + i);
    for (size_t skipped = 0; skipped < i % 7; ++skipped) philox_uint(&random);
    out[3 * i] += philox_uint(&random);
    out[3 * i + 1] += philox_float(&random);
    out[3 * i + 2] += philox_double(&random);
  })";

std::vector<double> drawn_on_host(double times) {
  std::vector<double> all;
  for (std::size_t stream = 0; stream < streams; ++stream) {
    Philox random(philox_seed, first_stream + stream);
    for (std::size_t skipped = 0; skipped < stream % 7; ++skipped) random();
    all.insert(all.end(),
               {times * random(), times * random.next_float(), times * random.next_double()});
  }
  return all;
}

TEST(Philox, AgreesWithItsAuthorsLibrary) {
  std::mt19937_64 random(1);
  const auto half = [](std::uint64_t value, int which) {
    return std::uint32_t(value >> 32 * which);
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const std::uint64_t seed = random();
    const std::uint64_t stream = random();
    const std::uint64_t index = random();
    const auto expected =
        r123::Philox4x32()({{half(index, 0), half(index, 1), half(stream, 0), half(stream, 1)}},
                           {{half(seed, 0), half(seed, 1)}});
    ASSERT_TRUE(std::ranges::equal(Philox::block(seed, stream, index), expected.v));
  }
}

TEST_P(AnyDevice, PhiloxGivesTheHostsStreamAtEveryGroupSize) {
  const Kernel draw = context.build(drawing)["draw"];
  for (const int group : {1, 32, 256}) {
    auto out = context.buffer<double>(3 * streams);
    draw(Range{streams}.in_groups_of(group), out, philox_seed, first_stream);
    EXPECT_EQ(out.read(), drawn_on_host(1)) << group;
  }
}

TEST(Philox, GivesTheSameStreamAcrossAFailover) {
  use_test_driver("crash launch 2 after");
  set_log_level(LogLevel::off);
  const Context context;
  const Kernel draw = context.build(drawing)["draw"];
  auto out = context.buffer<double>(3 * streams);
  for (int turn = 0; turn < 2; ++turn) draw(Range{streams}, out, philox_seed, first_stream);
  EXPECT_EQ(out.read(), drawn_on_host(2));
  EXPECT_TRUE(context.device().is_engine);
}

TEST(Philox, NormalsHaveTheRightMomentsAndUniformsMissTheEnds) {
  const Context context("cpu");
  const Program program = context.build(R"(
    #include <surefoot/philox.h>
    kernel void normals(global float* out) {
      Philox random = philox_stream(9, get_global_id(0));
      out[get_global_id(0)] = philox_normal(&random);
    }
    kernel void ends(global float4* out) { out[0] = philox_to_float4((uint4)(0, ~0u, 0, 0)); })");
  auto out = context.buffer<float>(100'000);
  program["normals"](Range{out.size()}, out);
  const std::vector<float> normals = out.read();
  for (const auto& [power, moment, error] :
       {std::tuple(1, 0, 0.0032), {2, 1, 0.0045}, {4, 3, 0.031}}) {
    double sum = 0;
    for (const float value : normals) sum += std::pow(value, power);
    EXPECT_NEAR(sum / normals.size(), moment, 4 * error);
  }
  program["ends"](Range{1}, out);
  EXPECT_EQ(out.read(0, 2), (std::vector{0x1p-24F, 1 - 0x1p-24F}));
}

}  // namespace
}  // namespace surefoot::testing
