#include "photon/tests/support.hpp"

namespace surefoot::photon::testing {
namespace {

using surefoot::testing::AnyDevice;

double entering(const RegionResult& region) {
  double sum = 0;
  for (const SurfaceResult& surface : region.surfaces) sum += surface.entering.value;
  return sum;
}

/// What it keeps of all that crosses its surfaces.
double kept(const RegionResult& region) {
  return entering(region) - region.reflectance.value - region.transmittance.value;
}

/// By adding and doubling, as in layers_test.cpp.
void expect_three_layer_totals(const Result& result) {
  EXPECT_AGREES(result.specular, 0.0243729);
  EXPECT_AGREES(result.diffuse_reflectance, 0.237856, 1e-6);
  EXPECT_AGREES(result.transmittance, 0.096048, 1e-6);
}

/// The three layers as wide blocks that share faces, tilted about y.
Scene three_blocks(const std::array<bool, 3>& are_meshes, double degrees) {
  const Point axis{std::sin(degrees * pi / 180), 0, std::cos(degrees * pi / 180)};
  Scene scene{.source = {{-axis[0], 0, -axis[2]}, axis}};
  double depth = 0;
  for (const Layer& layer : three_layers().layers) {
    const Point size{12, 12, layer.thickness};
    const double middle = depth + layer.thickness / 2;
    Solid block{
        Cuboid{size}, layer.material, {axis[0] * middle, 0, axis[2] * middle}, {0, degrees, 0}};
    if (are_meshes.at(scene.solids.size())) block.shape = box_mesh(size);
    scene.solids.push_back(block);
    depth += layer.thickness;
  }
  return scene;
}

void expect_blocks_to_act_as_layers(const Scene& scene) {
  const Result result = traced(scene, 1e4);
  expect_three_layer_totals(result);
  EXPECT_AGREES(result.solids[1].absorbed, 0.148754, 1e-6);
  for (std::size_t block = 0; block < 3; ++block) {
    EXPECT_NEAR(kept(result.solids[block]), result.solids[block].absorbed.value, 1e-5);
    if (block == 0) continue;
    EXPECT_NEAR(result.solids[block].surfaces[4].entering.value,
                result.solids[block - 1].surfaces[5].leaving.value, 1e-6);
  }
}

TEST(Solids, BlocksThatShareFacesActAsLayers) {
  expect_blocks_to_act_as_layers(three_blocks({false, true, false}, 31));
  expect_blocks_to_act_as_layers(three_blocks({false, false, false}, 0));
  expect_blocks_to_act_as_layers(three_blocks({true, true, true}, 0));
  expect_blocks_to_act_as_layers(three_blocks({true, true, true}, 77));
}

TEST(Solids, BlocksFlushWithTheirContainerLeaveNoFilm) {
  Scene scene = three_blocks({true, false, false}, 0);
  scene.solids.push_back({Cuboid{{12, 12, 0.4}}, {.mu_a = 100, .n = 3}, {0, 0, 0.2}});
  const Result result = traced(scene, 2e4);
  expect_three_layer_totals(result);
  EXPECT_NEAR(kept(result.solids[3]), result.absorbed.value, 1e-5);
}

TEST(Solids, ThoseOfTheirLayersMaterialChangeNothing) {
  Scene scene = three_layers();
  const Material first = scene.layers[0].material;
  scene.solids = {{box_mesh({0.2, 0.2, 0.1}), first, {0.1, 0, 0.05}},  // The beam runs down the
                  {Cuboid{{0.2, 0.2, 0.1}}, first, {-0.1, 0, 0.05}},   // face that these share.
                  {Ellipsoid{{0.05, 0.03, 0.02}}, first, {0.1, 0, 0.05}, {10, 20, 30}},
                  {Cylinder{0.3, 0.1}, scene.layers[1].material, {0, 0, 0.15}},
                  {icosphere(0.1, 1), scene.layers[2].material, {0, 0, 0.3}}};
  const Result result = traced(scene, 2e4);
  expect_three_layer_totals(result);
  EXPECT_NEAR(kept(result.solids[0]),
              result.solids[0].absorbed.value + result.solids[2].absorbed.value, 1e-5);
  EXPECT_EQ(result.layers[0].reflectance, result.diffuse_reflectance);
}

/// The optical depths that a beam along z meets in each of some solids that only absorb.
void expect_depths(const Scene& scene, const std::vector<std::pair<std::size_t, double>>& path,
                   const Context& context = usual_context()) {
  const Result result = traced(scene, 2e4, context);
  std::vector<double> absorbed(scene.solids.size());
  double left = 1;
  for (const auto& [solid, depth] : path) {
    absorbed[solid] += left * (1 - std::exp(-depth));
    left *= std::exp(-depth);
  }
  for (std::size_t solid = 0; solid < absorbed.size(); ++solid)
    EXPECT_AGREES(result.solids[solid].absorbed, absorbed[solid]) << "solid " << solid;
}

TEST(Overlaps, TheLaterSolidWins) {
  const Context context = usual_context();
  const Source source{.position = {0, 0, -5}};
  const std::array<Solid, 4> shapes{{{Cuboid{{2, 2, 2}}, {.mu_a = 0.2}},
                                     {Sphere{1}, {.mu_a = 0.2}},
                                     {Cylinder{1, 3}, {.mu_a = 0.2}, {}, {90, 0, 0}},
                                     {box_mesh({2, 2, 2}), {.mu_a = 0.2}}}};
  for (const auto& [first, second] : {std::pair(0, 1), {1, 0}, {2, 2}, {3, 3}}) {
    Solid deeper = shapes.at(second);
    deeper.position[2] = 1.25;
    deeper.material.mu_a = 0.5;
    expect_depths({.solids = {shapes.at(first), deeper}, .source = source}, {{0, 0.25}, {1, 1}},
                  context);
    expect_depths({.solids = {deeper, shapes.at(first)}, .source = source}, {{1, 0.4}, {0, 0.625}},
                  context);
  }
  // Neither has a vertex in the other.
  const Solid needle{Cylinder{0.001, 9}, {.mu_a = 0.1}};
  const Solid sheet{box_mesh({9, 9, 0.01}), {.mu_a = 100}, {0.3, 0.1, 1}};
  expect_depths({.solids = {needle, sheet}, .source = source}, {{0, 0.5495}, {1, 1}, {0, 0.3495}},
                context);
  expect_depths({.solids = {sheet, needle}, .source = source}, {{1, 0.9}}, context);
}

TEST(Overlaps, ASolidIsLaidDownAfterThoseThatContainIt) {
  const Solid outer{Cuboid{{4, 4, 4}}, {.mu_a = 0.1}};
  const Solid inner{Cuboid{{1, 1, 2}}, {.mu_a = 0.3}};
  const Solid across{Cuboid{{2, 2, 3}}, {.mu_a = 0.5}, {0, 0, 1.5}};
  const Source source{.position = {0, 0, -5}};
  expect_depths({.solids = {outer, across, inner}, .source = source}, {{0, 0.1}, {2, 0.6}, {1, 1}});
  expect_depths({.solids = {inner, outer, across}, .source = source},
                {{1, 0.1}, {0, 0.3}, {2, 1.5}});
  expect_depths({.solids = {inner, across, outer}, .source = source},
                {{2, 0.1}, {0, 0.6}, {2, 0.1}, {1, 0.5}});
  // The source lies where two overlap.
  expect_depths({.solids = {inner, across}, .source = {.position = {0, 0, 0.5}}}, {{1, 1.25}});
}

TEST_P(AnyDevice, BlocksThatCutEachOtherActAsLayers) {
  // Each block but the last reaches far into the next, whose faces at the sides are flush with its.
  Scene scene = three_blocks({false, true, false}, 0);
  scene.solids[0].shape = Cuboid{{12, 12, 0.15}};
  scene.solids[0].position[2] = 0.075;
  scene.solids[1].shape = box_mesh({12, 12, 0.2});
  scene.solids[1].position[2] = 0.2;
  const Result result = traced(scene, 1e4, context);
  expect_three_layer_totals(result);
  EXPECT_AGREES(result.solids[1].absorbed, 0.148754, 1e-6);
  for (const RegionResult& block : result.solids)
    EXPECT_NEAR(kept(block), block.absorbed.value, 1e-5);
}

TEST(Overlaps, LeaveNoSeamBetweenPartsOfOneMaterial) {
  // Two bars that cross, and the same cross as three blocks that only touch.
  const Material blood{2, 10, 0.8, 1.6};
  const auto result = [&](const std::vector<Solid>& solids) {
    return traced({.layers = {{2, {0.1, 2, 0, 1.3}}}, .solids = solids, .source = {.diameter = 1}},
                  2e4);
  };
  const Solid bar{Cuboid{{3, 1, 1}}, blood, {0, 0, 0.6}};
  const Result crossed = result({bar, {box_mesh({1, 3, 1}), blood, {0, 0, 0.6}}});
  const Result joined = result(
      {bar, {Cuboid{{1, 1, 1}}, blood, {0, 1, 0.6}}, {Cuboid{{1, 1, 1}}, blood, {0, -1, 0.6}}});
  EXPECT_AGREES(crossed.absorbed, joined.absorbed);
  EXPECT_AGREES(crossed.diffuse_reflectance, joined.diffuse_reflectance);
  EXPECT_AGREES(crossed.layers[0].absorbed, joined.layers[0].absorbed);
}

TEST(Solids, ThatNoLightEntersAreNamed) {
  const auto warnings = [](const Scene& scene) {
    return warnings_about(scene, traced(scene, 100));
  };
  const Solid aside{Sphere{1}, {.mu_a = 1}, {5, 0, 3}};
  const std::string unlit = "solid 1: no light entered it; it spans (4, -1, 2) to (6, 1, 4)";
  const std::string miss =
      "the beam from (0, 0, 0) along (0, 0, 1) misses: no light entered any layer or solid";
  EXPECT_EQ(warnings({.solids = {aside}}), (std::vector{miss, unlit}));
  EXPECT_EQ(warnings({.layers = {{1, {.mu_a = 1}}}, .solids = {aside}}), std::vector{unlit});
  EXPECT_EQ(warnings({.layers = {{1}}, .source = {{0, 0, -1}, {0, 0, -1}}}).size(), 1U);
  EXPECT_TRUE(warnings({.solids = {aside}, .source = {.position = {5, 0, 0}}}).empty());
}

TEST(Solids, SurfacesGetTheirSolidAngles) {
  const Result result = traced({.solids = {{Cylinder{3, 8}, {}, {}, {20, 30, 40}},
                                           {Sphere{0.5}, {.mu_a = 1}},
                                           {Cuboid{{2, 2, 2}}, {}, {}, {50, 0, 10}},
                                           {Ellipsoid{{6, 7, 8}}}},
                                .source = {.half_angle_degrees = 180}},
                               1e5);
  const double out = std::exp(-0.5);
  EXPECT_AGREES(result.solids[1].absorbed, 1 - out);
  for (const SurfaceResult& face : result.solids[2].surfaces) EXPECT_AGREES(face.leaving, out / 6);
  EXPECT_AGREES(result.solids[0].surfaces[0].leaving, out * 0.8);
  EXPECT_AGREES(result.solids[0].surfaces[1].leaving, out * 0.1);
  EXPECT_AGREES(result.solids[3].transmittance, out / 2);
}

TEST(Solids, CastTheShadowsOfTheirShapes) {
  const auto shadow = [](Solid solid) {
    solid.material.mu_a = 1e5;
    solid.position = {1000, 0, 0};
    const Estimate share =
        traced({.solids = {solid}, .source = {.position = {1000, 0, -500}, .diameter = 8}}, 1e5)
            .absorbed;
    return Estimate{share.value * 16 * pi, share.error * 16 * pi};
  };
  EXPECT_AGREES(shadow({.shape = Ellipsoid{{1, 2, 3}}, .rotation_degrees = {90, 0, 0}}), 3 * pi);
  EXPECT_AGREES(shadow({.shape = Cylinder{1, 4}, .rotation_degrees = {0, 30, 0}}),
                pi * std::cos(pi / 6) + 4);
  // About x first, and then y, which leaves the sides 2 and 3 facing the beam.
  EXPECT_AGREES(shadow({.shape = Cuboid{{1, 2, 3}}, .rotation_degrees = {90, 90, 0}}), 6);
}

TEST(Solids, TotalReflectionTrapsLightInACube) {
  // Only the six escape cones lead out.
  const Result result = traced({.solids = {{Cuboid{{1, 1, 1}}, {.n = 2}}},
                                .source = {.half_angle_degrees = 180},
                                .max_steps = 300},
                               1e4);
  EXPECT_AGREES(result.trapped, 1 - 3 * (1 - std::cos(pi / 6)));
}

TEST(Meshes, NoLightSlipsThroughVerticesOrEdges) {
  const Context context = usual_context();
  for (const Mesh& mesh : {icosphere(1, 1), box_mesh({1, 2, 3})}) {
    for (std::size_t index = 0; index < 12; ++index) {
      const auto& corners = mesh.triangles[index * 7 % mesh.triangles.size()].vertices;
      Point aim = mesh.vertices[corners[0]];
      for (std::size_t axis = 0; axis < 3; ++axis)
        aim[axis] += mesh.vertices[corners[index % 3]][axis];
      const Solid solid{mesh, {.mu_a = 0.1, .n = 1.5}};
      const Result out = traced({.solids = {solid}, .source = {.direction = aim}}, 100, context);
      EXPECT_NEAR(kept(out.solids[0]) + 1, out.absorbed.value + out.trapped.value, 1e-9);
      const Result in =
          traced({.solids = {solid}, .source = {{-aim[0], -aim[1], -aim[2]}, aim}}, 100, context);
      EXPECT_GT(entering(in.solids[0]), 0.3);
    }
  }
}

TEST(Meshes, ARoughMeshWithACavityKeepsItsLight) {
  Mesh mesh = icosphere(1, 2);
  Philox random(3);
  for (Point& vertex : mesh.vertices) {
    const double scale = 0.7 + 0.6 * random.next_float();
    for (double& coordinate : vertex) coordinate *= scale;
  }
  const Mesh cavity = box_mesh({0.5, 0.5, 0.5});
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  mesh.vertices.insert(mesh.vertices.end(), cavity.vertices.begin(), cavity.vertices.end());
  for (const auto& [corners, normals, surface, line] : cavity.triangles) {
    mesh.triangles.push_back({{first + corners[0], first + corners[1], first + corners[2]}, {}, 1});
  }
  mesh.surfaces = {"outer", "inner"};
  const Result result =
      traced({.solids = {{mesh, {0.05, 5, 0.5, 1.6}}}, .source = {.half_angle_degrees = 180}}, 1e4);
  // All light starts in the cavity, and all that escapes has left by the outer surface.
  const auto& [outer, inner] = std::tie(result.solids[0].surfaces[0], result.solids[0].surfaces[1]);
  EXPECT_NEAR(inner.entering.value - inner.leaving.value, 1, 2e-7);
  EXPECT_NEAR(outer.leaving.value - outer.entering.value,
              result.diffuse_reflectance.value + result.transmittance.value, 2e-7);
}

TEST(Meshes, GivenNormalsBendLightButDoNotRoundOffCreases) {
  const Context context = usual_context();
  // The share of a beam that goes straight through, if each vertex's normal points from the centre.
  const auto undeflected = [&](Mesh mesh, double stretch) {
    for (const Point& vertex : mesh.vertices)
      mesh.normals.push_back({vertex[0], vertex[1], vertex[2] * stretch});
    for (Mesh::Triangle& triangle : mesh.triangles) triangle.normals = triangle.vertices;
    const Estimate found = traced({.solids = {{mesh, {.n = 1.5}}},
                                   .source = {.position = {0.3, 0.2, -2}},
                                   .profiles = {.angle_bins = 90}},
                                  2000, context)
                               .transmittance_by_angle.density[0];
    return found.value * 2 * pi * (1 - std::cos(pi / 180));
  };
  EXPECT_NEAR(undeflected(box_mesh({1, 1, 1}), 1), 0.96 / 1.04, 0.03);
  EXPECT_LT(undeflected(icosphere(1, 2), 1), 0.01);
  // Normals along the beam make a window of the ball.
  EXPECT_NEAR(undeflected(icosphere(1, 2), 1e6), 0.96 / 1.04, 0.03);
}

TEST(Meshes, AFineSphereAgreesWithAnExactOne) {
  const auto result = [](const Solid& solid) {
    return traced({.solids = {solid}, .source = {.position = {0, 0, -2}, .diameter = 1}}, 2e4);
  };
  const Result exact = result({Sphere{1}, {1, 10, 0.8, 1.4}});
  const Result mesh = result({icosphere(1, 5), {1, 10, 0.8, 1.4}});
  EXPECT_AGREES(mesh.absorbed, exact.absorbed.value, std::hypot(exact.absorbed.error, 5e-5));
  EXPECT_AGREES(mesh.specular, exact.specular);
  EXPECT_AGREES(mesh.transmittance, exact.transmittance);
}

TEST_P(AnyDevice, AClearSpheresMeshFocusesAsOpticsPredicts) {
  // Where a narrow beam is brightest on the axis, and the share of it within 0.004 of the axis
  // there.
  const auto focus = [&](double n, bool smooth) {
    Mesh ball = icosphere(1, 3);
    ball.smooth = smooth;
    const Result result = traced({.solids = {{ball, {.n = n}}},
                                  .source = {.position = {0, 0, -2}, .diameter = 0.3},
                                  .grid = Grid{{0, 0, 1}, {0.004, 0, 3}, {1, 1, 200}, true}},
                                 1e4, context);
    const auto peak = std::ranges::max_element(result.fluence);
    double sum = 0;
    double count = 0;
    for (std::size_t cell = 0; cell < 200; ++cell) {
      if (result.fluence[cell] < *peak * 0.8) continue;
      sum += 1.005 + 0.01 * static_cast<double>(cell);
      ++count;
    }
    return std::pair(sum / count, *peak * pi * 0.004 * 0.004);
  };
  for (const double n : {1.33, 1.5, 1.8}) {
    const auto [distance, share] = focus(n, true);
    EXPECT_NEAR(distance, n / (2 * (n - 1)), 0.02);
    EXPECT_NEAR(share, std::pow(4 * n / (n + 1) / (n + 1), 2), 0.03);
  }
  EXPECT_LT(focus(1.5, false).second, 0.1);
}

}  // namespace
}  // namespace surefoot::photon::testing
