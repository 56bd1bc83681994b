#pragma once

#include <cmath>
#include <numbers>
#include <surefoot/photon.hpp>

#include "unit/api/support.hpp"

namespace surefoot::photon::testing {

using std::numbers::pi;
using surefoot::testing::Scratch;

/// SUREFOOT_TEST_PHOTONS=100 traces a hundred times as many, which tightens every comparison.
inline std::uint64_t scaled(double photons) {
  const char* factor = std::getenv("SUREFOOT_TEST_PHOTONS");
  return static_cast<std::uint64_t>(photons *
                                    (factor != nullptr ? std::strtod(factor, nullptr) : 1));
}

/// On the engine, unless SUREFOOT_TEST_DEVICE names another device.
inline Context usual_context() {
  return Context(surefoot::testing::tested_devices().front());
}

/// Also checks what holds for every scene: no light is made or lost, overall or in any region.
inline Result traced(const Scene& scene, double photons, const Context& context = usual_context()) {
  Result result = simulate(context, scene, scaled(photons));
  EXPECT_NEAR(result.specular.value + result.diffuse_reflectance.value + result.absorbed.value +
                  result.transmittance.value + result.trapped.value + result.roulette.value +
                  result.leaked.value,
              1, 1e-12);
  // Where roulette is rare, dozens may lose it and none win, and the error is then too small.
  EXPECT_LE(std::abs(result.roulette.value),
            5 * result.roulette.error + 0.01 / static_cast<double>(result.photons));
  EXPECT_LE(result.leaked.value, 1e-7);
  double absorbed = result.absorbed_by_world.value;
  for (const RegionResult& layer : result.layers) absorbed += layer.absorbed.value;
  for (const RegionResult& solid : result.solids) absorbed += solid.absorbed.value;
  EXPECT_NEAR(absorbed, result.absorbed.value, 1e-12);
  return result;
}

inline ::testing::AssertionResult agrees(const Estimate& found, const Estimate& expected) {
  const double allowed = 4.5 * std::hypot(found.error, expected.error) + 1e-7;
  if (std::abs(found.value - expected.value) <= allowed) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << found.value << " is not within " << allowed << " of " << expected.value;
}

#define EXPECT_AGREES(found, ...) EXPECT_TRUE(agrees(found, Estimate{__VA_ARGS__}))

/// Table 6.7 of Wang and Jacques's MCML manual.
inline Scene three_layers() {
  return {
      .layers = {{0.1, {1, 100, 0.9, 1.37}}, {0.1, {1, 10, 0, 1.37}}, {0.2, {2, 10, 0.7, 1.37}}}};
}

/// Its surfaces are a cuboid's, in the same order. Its triangles face both ways.
inline Mesh box_mesh(const Point& size) {
  Mesh mesh{.surfaces = {"-x", "+x", "-y", "+y", "-z", "+z"}};
  for (unsigned corner = 0; corner < 8; ++corner) {
    const auto side = [&](unsigned axis) { return size[axis] * ((corner >> axis & 1) - 0.5); };
    mesh.vertices.push_back({side(0), side(1), side(2)});
  }
  for (std::uint32_t face = 0; face < 6; ++face) {
    const std::uint32_t base = face % 2 << face / 2;
    const std::uint32_t u = 1 << (face / 2 + 1) % 3;
    const std::uint32_t v = 1 << (face / 2 + 2) % 3;
    mesh.triangles.push_back({{base, base + u, base + u + v}, {}, face});
    mesh.triangles.push_back({{base, base + u + v, base + v}, {}, face});
  }
  return mesh;
}

}  // namespace surefoot::photon::testing
