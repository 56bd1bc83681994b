// Published values are from the tables of Wang and Jacques's MCML manual (1992).

#include "photon/tests/support.hpp"

namespace surefoot::photon::testing {
namespace {

using surefoot::testing::AnyDevice;

INSTANTIATE_TEST_SUITE_P(Photon, AnyDevice,
                         ::testing::ValuesIn(surefoot::testing::tested_devices()),
                         [](const auto& info) { return info.param; });

TEST_P(AnyDevice, AgreesWithVanDeHulstAndGiovanelli) {
  const Result slab = traced({.layers = {{0.02, {10, 90, 0.75, 1}}}}, 2e5, context);
  EXPECT_EQ(slab.specular.value, 0);
  EXPECT_AGREES(slab.diffuse_reflectance, 0.09739, 1e-5);
  EXPECT_AGREES(slab.transmittance, 0.66096, 1e-5);

  const Result deep = traced({.layers = {{INFINITY, {10, 90, 0, 1.5}}}}, 2e4, context);
  EXPECT_AGREES(deep.specular, 0.04);
  EXPECT_EQ(deep.specular.error, 0);
  EXPECT_AGREES(deep.diffuse_reflectance, 0.2600 - 0.04, 5e-5);
  EXPECT_EQ(deep.transmittance.value, 0);
}

TEST_P(AnyDevice, AgreesWithMcmlOnThreeLayers) {
  Scene scene = three_layers();
  scene.profiles = {0, 0.01, 40, 0.01, 50, 9};
  const Result result = traced(scene, 5e4, context);
  EXPECT_AGREES(result.specular, 0.0243729);
  EXPECT_AGREES(result.diffuse_reflectance, 0.2375, 3e-4);
  EXPECT_AGREES(result.transmittance, 0.0965, 2e-4);
  // Adding and doubling (doubling.py), which has no random error.
  EXPECT_AGREES(result.diffuse_reflectance, 0.237856, 1e-6);
  EXPECT_AGREES(result.transmittance, 0.096048, 1e-6);

  EXPECT_AGREES(result.layers[0].absorbed, 0.261938, 1e-6);
  EXPECT_AGREES(result.layers[1].absorbed, 0.148754, 1e-6);
  EXPECT_AGREES(result.layers[2].absorbed, 0.231031, 1e-6);

  // The authors' sample output, from a million photons.
  const auto expect_bin = [&](const Profile& profile, std::size_t bin, double value) {
    const Estimate& found = profile.density.at(bin);
    EXPECT_AGREES(found, value, found.error * std::sqrt(static_cast<double>(result.photons) / 1e6));
    EXPECT_LT(found.error, 0.15 * value);
  };
  expect_bin(result.absorbed_by_depth, 0, 2.799);
  expect_bin(result.absorbed_by_depth, 19, 0.95971);
  expect_bin(result.absorbed_by_depth, 20, 1.7314);
  expect_bin(result.absorbed_by_depth, 39, 0.83724);
  expect_bin(result.reflectance_by_radius, 0, 30.924);
  expect_bin(result.reflectance_by_radius, 20, 0.37759);
  expect_bin(result.transmittance_by_radius, 10, 0.41109);

  double by_angle = 0;
  for (int bin = 0; bin < 9; ++bin) {
    by_angle += result.reflectance_by_angle.density[bin].value * 2 * pi *
                (std::cos(bin * pi / 18) - std::cos((bin + 1) * pi / 18));
  }
  EXPECT_NEAR(by_angle, result.diffuse_reflectance.value, 1e-9);
  for (const RegionResult& layer : result.layers) {
    const double entering = layer.surfaces[0].entering.value + layer.surfaces[1].entering.value;
    EXPECT_NEAR(entering,
                layer.absorbed.value + layer.reflectance.value + layer.transmittance.value, 1e-6);
  }
  EXPECT_EQ(result.layers[0].reflectance, result.diffuse_reflectance);
  EXPECT_EQ(result.layers[2].transmittance, result.transmittance);
}

TEST(Layers, GiveTheSameSumsWhateverTheBatches) {
  const Context context = usual_context();
  Scene scene = three_layers();
  scene.profiles = fitting_profiles(scene);
  scene.grid = fitting_grid(scene);

  const std::uint64_t first = (1ULL << 32) - 2000;
  Simulation whole(context, scene, 7);
  whole.trace(first, 5000);

  Simulation early(context, scene, 7);
  Simulation late(context, scene, 7);
  late.trace(first + 4999, 1);
  late.trace(first + 1234, 3765);
  early.trace(first + 63, 1171);
  EXPECT_EQ(early.result().photons, 1171U);
  early.trace(first, 63);
  ASSERT_EQ(early.fingerprint(), late.fingerprint());
  std::ranges::transform(early.sums(), late.sums(), early.sums().begin(), std::plus());
  const Result merged = early.result();
  const Result single = whole.result();
  EXPECT_EQ(merged.absorbed, single.absorbed);
  EXPECT_EQ(merged.roulette, single.roulette);
  EXPECT_TRUE(merged.absorbed_by_depth.density == single.absorbed_by_depth.density);
  EXPECT_TRUE(merged.reflectance_by_radius.density == single.reflectance_by_radius.density);
  EXPECT_TRUE(merged.fluence == single.fluence);

  Simulation reseeded(context, scene, 8);
  reseeded.trace(first, 5000);
  EXPECT_NE(reseeded.fingerprint(), whole.fingerprint());
  EXPECT_NE(reseeded.result().absorbed, whole.result().absorbed);
}

TEST(Layers, TallyingMoreChangesNoPath) {
  Scene scene = three_layers();
  const Result bare = traced(scene, 3000);
  scene.profiles = {0, 1e-4, 30'000, 1e-4, 30'000, 9};  // Too many for local memory.
  scene.grid = fitting_grid(scene);
  const Result full = traced(scene, 3000);
  EXPECT_EQ(bare.absorbed, full.absorbed);
  EXPECT_EQ(bare.diffuse_reflectance, full.diffuse_reflectance);
}

TEST(Layers, AGpusNarrowCountersCarry) {
  surefoot::testing::use_test_driver("");
  const Scene slab{.layers = {{0.02, {10, 90, 0.75, 1.2}}}};
  const Result narrow = simulate(Context("gpu"), slab, 300'000);
  const Result wide = simulate(Context("cpu"), slab, 300'000);
  EXPECT_EQ(narrow.transmittance, wide.transmittance);
  EXPECT_EQ(narrow.absorbed, wide.absorbed);
}

TEST(Layers, SumsDoNotOverflow) {
  Simulation simulation(usual_context(), {.layers = {{0.02, {10, 90, 0.75, 1}}}}, 1);
  simulation.trace(0, 1000);
  const Result few = simulation.result();
  // As if 2^32 such runs were merged, when the weights pass 2^64.
  for (std::uint64_t& sum : simulation.sums()) sum <<= 32;
  const Result many = simulation.result();
  EXPECT_EQ(many.photons, std::uint64_t{1000} << 32);
  EXPECT_DOUBLE_EQ(many.transmittance.value, few.transmittance.value);
}

TEST(Layers, AHalfSpaceThatAbsorbsNothingReturnsAllButTheTrapped) {
  const Result result =
      traced({.layers = {{INFINITY, {.mu_s = 100, .n = 1.4}}}, .max_steps = 10'000}, 4000);
  EXPECT_EQ(result.absorbed.value, 0);
  EXPECT_EQ(result.transmittance.value, 0);
  EXPECT_GT(result.trapped.value, 0);
  EXPECT_LT(result.trapped.value, 0.1);
}

TEST(Layers, StandardErrorsMatchTheScatterBetweenSeeds) {
  const Context context = usual_context();
  constexpr int seeds = 200;
  double squares = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const Estimate found =
        simulate(context, {.layers = {{0.02, {10, 90, 0.75, 1}}}}, 2000, seed).transmittance;
    squares += std::pow((found.value - 0.66096) / found.error, 2);
  }
  EXPECT_NEAR(std::sqrt(squares / seeds), 1, 0.2);
}

TEST(Layers, GlassReflectsAsFresnelSays) {
  for (const double degrees : {0, 60}) {
    const double in = degrees * pi / 180 + 1e-9;
    const double out = std::asin(std::sin(in) / 1.5);
    const double r = (std::pow(std::sin(in - out) / std::sin(in + out), 2) +
                      std::pow(std::tan(in - out) / std::tan(in + out), 2)) /
                     2;
    for (const double way : {1, -1}) {
      const Result result =
          traced({.layers = {{1, {.n = 1.5}}},
                  .source = {{0, 0, 0.5 - way}, {std::sin(in), 0, way * std::cos(in)}, 0.1},
                  .profiles = {.angle_bins = 7}},
                 1e5);
      EXPECT_AGREES(result.specular, 2 * r / (1 + r));
      EXPECT_EQ(result.diffuse_reflectance.value, 0);
      EXPECT_GT(result.transmittance_by_angle.density[static_cast<int>(degrees / 90 * 7)].value, 0);
    }
  }
}

TEST(Layers, FluenceFollowsBeersLawAndIsFoundInClearMediaToo) {
  const Result result = traced({.layers = {{1, {.mu_a = 2}}},
                                .source = {.position = {5, 5, -1}, .diameter = 2},
                                .grid = Grid{{5, 5, -0.5}, {7, 5, 1.5}, {4, 1, 4}, true}},
                               4e5);
  const std::array expected{1.0, 1 - std::exp(-1), std::exp(-1) - std::exp(-2), std::exp(-2)};
  for (std::size_t depth = 0; depth < 4; ++depth) {
    for (const std::size_t ring : {0, 1})
      EXPECT_NEAR(result.fluence[4 * ring + depth] * pi, expected[depth], 0.012);
    EXPECT_LT(result.fluence[8 + depth], 1e-5);  // A photon on the rim may round into it.
  }
}

TEST(Sources, FillTheirConesEvenly) {
  for (const double degrees : {30, 180}) {
    const Result result =
        traced({.source = {.direction = {1, -2, 2}, .half_angle_degrees = degrees},
                .profiles = {.angle_bins = 9}},
               1e5);
    const double per_steradian = 1 / (2 * pi * (1 - std::cos(degrees * pi / 180)));
    for (int bin = 0; bin < 9; ++bin) {
      EXPECT_AGREES(result.transmittance_by_angle.density[bin],
                    bin * 10 < degrees ? per_steradian : 0);
    }
  }
}

TEST(Sources, AnEndlessMediumSpreadsLightAsTheoryHasIt) {
  // The mean depth of absorption is one transport length, at any anisotropy.
  for (const double g : {-1.0, -0.5, 0.0, 1e-6, 0.9, 1.0}) {
    const Result result = traced({.world = {2, 8, g}, .profiles = {-10, 0.01, 2000}}, 2e4);
    double depth = 0;
    for (int bin = 0; bin < 2000; ++bin)
      depth += result.absorbed_by_depth.density[bin].value * 0.01 * (-9.995 + 0.01 * bin);
    EXPECT_NEAR(depth, 1 / (2 + 8 * (1 - g)), 0.008) << g;
  }
}

TEST(Layers, ARunCanBeCutShort) {
  std::uint64_t seen = 0;
  const Result part =
      simulate(usual_context(), three_layers(), 1'000'000'000'000, 1, [&](std::uint64_t done) {
        seen = done;
        return false;
      });
  EXPECT_EQ(part.photons, seen);
  EXPECT_EQ(part.absorbed, simulate(usual_context(), three_layers(), seen).absorbed);
}

}  // namespace
}  // namespace surefoot::photon::testing
