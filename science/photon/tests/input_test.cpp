#include "photon/tests/support.hpp"

namespace surefoot::photon::testing {
namespace {

const std::string slab_mci =
    "1.0\n1\nout.mco A\n1000\n0.1 0.2\n3 4 5\n1\n1.1\n1.4 2 30 0.8 0.5\n1.2\n";
const std::string slab_toml = "[[layer]]\nthickness = 1\nmu_s = 10\n";
const std::string tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\n";

std::string replaced(std::string text, const std::string& old, const std::string& by) {
  return text.replace(text.find(old), old.size(), by);
}

class Files : public ::testing::Test {
 protected:
  std::vector<photon::Run> read(const std::string& name, const std::string& text) {
    scratch.write(name, text);
    std::vector<photon::Run> runs = read_runs(scratch.path() + "/" + name);
    validate(runs.front().scene);
    return runs;
  }
  Mesh mesh(const std::string& text) {
    scratch.write("m.obj", text);
    return std::get<Mesh>(
        read("s.toml", "[[solid]]\nshape = 'mesh'\nfile = 'm.obj'\n")[0].scene.solids[0].shape);
  }

  Scratch scratch;
};

TEST_F(Files, MciIsReadHoweverItWasSaved) {
  std::string windows = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  std::string mac;
  for (const char letter : slab_mci) {
    windows += letter == '\n' ? "\t# C:\\runs\\\r\n\r\n" : std::string(1, letter);
    wide += {letter, '\0'};
    mac += letter == '\n' ? '\r' : letter;
  }
  for (const std::string& text :
       {slab_mci, windows, wide, mac, replaced(slab_mci, "1000", "1e3 photons")}) {
    const photon::Run run = read("RUN.MCI", text).at(0);
    const Scene& scene = run.scene;
    const Material& material = scene.layers.at(0).material;
    EXPECT_EQ(run.name, "out");
    EXPECT_EQ(run.photons, 1000U);
    EXPECT_EQ((std::array{scene.above.n, material.n, material.mu_a, material.mu_s, material.g,
                          scene.layers[0].thickness, scene.below.n, scene.profiles.depth_step,
                          scene.profiles.radial_step}),
              (std::array{1.1, 1.4, 2.0, 30.0, 0.8, 0.5, 1.2, 0.1, 0.2}));
    EXPECT_EQ(scene.grid->cells, (std::array<std::size_t, 3>{4, 1, 3}));
  }
  EXPECT_EQ(read("a.mci", replaced(slab_mci, "out.mco", "../../..")).at(0).name, "run.");
}

TEST_F(Files, RunsWithDifferentFilesGetDifferentNames) {
  std::string text = "1.0\n5\n";
  for (const char* file : {"a/out.mco", "out-3.mco", "b/out.mco", "g0.8", "g0.9"})
    text += replaced(slab_mci.substr(6), "out.mco", file);
  std::vector<std::string> names;
  for (const photon::Run& run : read("a.mci", text)) names.push_back(run.name);
  EXPECT_EQ(names, (std::vector<std::string>{"out", "out-3", "out-3-3", "g0", "g0-5"}));
}

TEST_F(Files, BadMciNamesItsLine) {
  const auto with = [&](const std::string& old, const std::string& by) {
    return read("a.mci", replaced(slab_mci, old, by));
  };
  EXPECT_REFUSED(with(" 2 ", " -2 "), "a.mci:9: layer 1: mu_a is -2, but cannot be negative");
  EXPECT_REFUSED(with("0.8", "1.5"), "a.mci:9: layer 1: g is 1.5");
  EXPECT_REFUSED(with("0.8", "0,8"), "a.mci:9: g of layer 1 must be a number");
  EXPECT_REFUSED(with("1.1", "0"), "a.mci:8: the medium above: n is 0");
  EXPECT_REFUSED(with("5\n1\n", "5\n2\n"), "a.mci:10: mua of layer 2 is missing");
  EXPECT_REFUSED(with("1.2\n", "1 1 1 0 1\n1\n"),
                 "a.mci:10: this line should have n of the medium");
  EXPECT_REFUSED(with("1.0\n1", "1.0\n2"), "the file ends before the output file's name");
  EXPECT_REFUSED(with("1.0", "mcmli2.0"), "MCML 2");
  EXPECT_REFUSED(with("3 4 5", "30000 30000 1"),
                 "a.mci:6: the fluence grid: it has 900000000 cells");
  EXPECT_REFUSED(read("a.mci", "1.0\n2\n" + slab_mci.substr(6) + slab_mci.substr(6)), "also named");
}

TEST_F(Files, BadScenesNameTheirLine) {
  const auto with = [&](const std::string& more) { return read("s.toml", slab_toml + more); };
  EXPECT_REFUSED(with("mua = 1"), "s.toml:4: [[layer]] has no key 'mua'; did you mean 'mu_a'?");
  EXPECT_REFUSED(with("g = nan"), "s.toml:1: layer 1: g is nan");
  EXPECT_REFUSED(with("n = '1.4'"), "s.toml:4: n must be a number");
  EXPECT_REFUSED(with("n = 1,4"), "s.toml:4: ");
  EXPECT_REFUSED(with("material = 'fat'"), "s.toml:4: there is no material 'fat'");
  EXPECT_REFUSED(with("[source]\ndiameter = 1"), "s.toml:5: a source of type 'pencil' has no");
  EXPECT_REFUSED(with("[source]\ndirection = [0, 0, 0]"), "s.toml:4: the source: its direction is");
  EXPECT_REFUSED(with("[[solid]]\nshape = 'sphere'"), "s.toml:4: [[solid]] needs radius");
  EXPECT_REFUSED(with("[[solid]]\nshape = 'cuboid'\nsize = [1, 2]"),
                 "s.toml:6: size must be a list");
  EXPECT_REFUSED(with("[world]"), "s.toml:4: a scene with layers has [above]");
  EXPECT_REFUSED(with("[fluence]\nradius = 1\nz = [1, 0]\ncells = [2, 2]"), "extent along z is -1");
  EXPECT_REFUSED(read("s.toml", "version = 3\nnovelty = 1"), "s.toml:1: the scene's format is");
  EXPECT_REFUSED(read("s.toml", ""), "the scene is empty");
  EXPECT_REFUSED(read("s.toml", "[world]\nmu_s = 1"), "no photon would ever end");
  EXPECT_REFUSED(read("s.toml", "a = " + std::string(100'000, '[')), "s.toml:1: ");
}

TEST_F(Files, NamedMaterialsCanBeAdjusted) {
  const Material found =
      read("s.toml", slab_toml + "material = 'a'\n[materials.a]\nmu_s = 1\nn = 2")[0]
          .scene.layers[0]
          .material;
  EXPECT_EQ(found.mu_s, 10);
  EXPECT_EQ(found.n, 2);
}

TEST_F(Files, TheReducedScatteringCoefficientHoldsWhateverGIs) {
  const auto mu_s = [&](const std::string& keys) {
    return read("s.toml",
                "[materials]\nfat = {mu_s_prime = 10, g = 0.5}\nmilk = {mu_s = 7, g = 0.5}\n"
                "[[layer]]\nthickness = 1\n" +
                    keys)[0]
        .scene.layers[0]
        .material.mu_s;
  };
  EXPECT_EQ(mu_s("mu_s_prime = 10"), 10);
  EXPECT_EQ(mu_s("mu_s_prime = 10\ng = 0.75"), 40);
  EXPECT_EQ(mu_s("material = 'fat'"), 20);
  EXPECT_EQ(mu_s("material = 'fat'\ng = 0.75"), 40);
  EXPECT_EQ(mu_s("material = 'fat'\nmu_s = 3"), 3);
  EXPECT_EQ(mu_s("material = 'milk'\nmu_s_prime = 3"), 6);
  EXPECT_REFUSED(mu_s("mu_s_prime = 1\nmu_s = 1"), "s.toml:6: give mu_s or mu_s_prime");
  EXPECT_REFUSED(mu_s("mu_s_prime = -1"), "s.toml:6: mu_s_prime must be from 0");
  EXPECT_REFUSED(mu_s("material = 'fat'\ng = 1"), "s.toml:4: with mu_s_prime, g must be below 1");
  EXPECT_REFUSED(mu_s("mu_s_prime = 1\ng = 90"), "g is 90");
}

TEST_F(Files, APositionPlacesAMeshsCentreFromVersionTwo) {
  // Scaled, it spans 20 to 22 along each axis. One vertex belongs to no face.
  scratch.write("m.obj",
                "v 10 10 10\nv 11 10 10\nv 10 11 10\nv 10 10 11\nv -50 0 0\n"
                "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n");
  const auto placed = [&](const std::string& top, const std::string& more = "") {
    const photon::Run run = read("s.toml", top +
                                               "\n[[solid]]\nshape = 'mesh'\nfile = 'm.obj'\n"
                                               "scale = 2\nposition = [0, 0, 3]\n" +
                                               more)[0];
    return std::pair(fitting_profiles(run.scene).depth_start, run.warnings.size());
  };
  using Outcome = std::pair<double, std::size_t>;
  EXPECT_EQ(placed("version = 2"), Outcome(2, 0));
  EXPECT_NEAR(placed("version = 2", "rotation_degrees = [180, 0, 0]").first, 2, 1e-12);
  EXPECT_EQ(placed("version = 2", "anchor = 'origin'"), Outcome(23, 0));
  EXPECT_EQ(placed("version = 1"), Outcome(23, 1));
  EXPECT_EQ(placed(""), Outcome(23, 1));
  EXPECT_EQ(placed("", "anchor = 'origin'"), Outcome(23, 0));
  EXPECT_EQ(placed("", "anchor = 'centre'"), Outcome(2, 0));
}

TEST_F(Files, MeshesMustBeClosed) {
  EXPECT_EQ(mesh(tetrahedron + "vn 1 0 0\ng last side\nf -4/1/1 \\\n -1//1 -2//1\n").surfaces,
            (std::vector<std::string>{"surface", "last side"}));
  EXPECT_EQ(mesh(tetrahedron + "v 0 0 1\nf 1 3 5\nf 1 1 2\n").triangles.size(), 5U);
  EXPECT_REFUSED(mesh(tetrahedron),
                 "s.toml:1: solid 1: the mesh is open: the edge from (0, 0, 0) to");
  EXPECT_REFUSED(mesh(tetrahedron), "m.obj:5");
  EXPECT_REFUSED(mesh(tetrahedron + "f 1 4 3\nf 1 4 3\n"), "3 faces share the edge");
  EXPECT_REFUSED(mesh(tetrahedron + "f 1 4 5\n"), "m.obj:8: there is no vertex '5'");
  EXPECT_REFUSED(mesh("v 0 0\n"), "m.obj:1: z is missing");
  EXPECT_REFUSED(mesh("solid stl\n"), "it has no faces");
}

TEST_F(Files, SeamsAndNormalsMayBeAsExportersLeaveThem) {
  EXPECT_NO_THROW(mesh(tetrahedron + "v -2.4492935982947064e-16 0 1\nf 1 3 5\n"));
  EXPECT_REFUSED(mesh(tetrahedron + "v 1e-5 0 1\nf 1 3 5\n"), "the mesh is open");
  const auto with_normal = [&](const std::string& normal) {
    return mesh(tetrahedron + "vn " + normal + "\nf 1//1 3//1 4//1\n").normals.at(0);
  };
  for (const char* normal : {"nan nan nan", "0 -nan(ind) 0", "NaN NaN NaN", "-1.#IND00 -1.#IND00"})
    EXPECT_EQ(with_normal(normal), Point{});
  EXPECT_EQ(with_normal("-1. 0. 0."), (Point{-1, 0, 0}));
  EXPECT_REFUSED(with_normal("1 0"), "m.obj:8: z is missing");
}

TEST_F(Files, ConcavePolygonsKeepTheirShape) {
  // A prism on an L of area 3. A fan from its first corner would cover the notch.
  std::string text;
  for (const char* z : {" 0\n", " 1\n"}) {
    for (const char* xy : {"2 0", "2 1", "1 1", "1 2", "0 2", "0 0"})
      text.append("v ").append(xy).append(z);
  }
  const Mesh prism = mesh(text +
                          "f 1 2 3 4 5 6\nf 7 8 9 10 11 12\nf 1 2 8 7\nf 2 3 9 8\nf 3 4 10 9\nf 4 "
                          "5 11 10\nf 5 6 12 11\nf 6 1 7 12\n");
  const Result result = traced(
      {.solids = {{prism, {.mu_a = 100}}}, .source = {.position = {1, 1, -1}, .diameter = 4}}, 2e4);
  EXPECT_AGREES(result.absorbed, 3 / (4 * pi));
}

TEST(Overlaps, ThatHideASolidOrAreTooFineAreRefused) {
  for (const Solid& solid : {Solid{Cuboid{{2, 2, 2}}}, Solid{Sphere{1}}, Solid{Cylinder{1, 2}},
                             Solid{box_mesh({2, 2, 2})}, Solid{icosphere(1, 1)}}) {
    EXPECT_REFUSED(validate({.solids = {solid, solid}}),
                   "solid 2: it fills the same space as solid 1");
  }
  EXPECT_REFUSED(validate({.solids = {{Cuboid{{1e4, 1e4, 1e4}}}, {Sphere{0.01}}}}),
                 "single precision");
}

TEST(Overlaps, AMeshMayNotCutItself) {
  Mesh mesh = icosphere(1, 1);
  mesh.vertices[0] = {0.1, 0.2, 2};
  EXPECT_REFUSED(validate({.solids = {{mesh}}}), "the mesh cuts through itself at (");
  mesh.triangles[5].vertices[1] = 1000;
  EXPECT_REFUSED(validate({.solids = {{mesh}}}), "triangle 5 names a vertex");
}

}  // namespace
}  // namespace surefoot::photon::testing
