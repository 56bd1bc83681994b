#include "scattering/tests/cases.hpp"
#include "unit/api/support.hpp"

namespace surefoot::scattering {
namespace {

Model model_with(
    const std::string& table,
    const std::string& code = "real volume(Parameters p); real intensity(real q, Parameters p);") {
  return Model::from_source("mine.cl", "/* surefoot-sas model 1\n" + table + "\n*/\n" + code);
}

std::string names_in(const Model& model) {
  std::string names;
  for (const Parameter& each : model.table().parameters) names += each.name + " ";
  return names;
}

TEST(Models, HaveTheParametersOfSasmodels) {
  EXPECT_EQ(built_in_models().size(), 71);
  EXPECT_EQ(names_in(Model("cylinder@hardsphere")),
            "scale background sld sld_solvent radius length theta phi radius_effective volfraction "
            "structure_factor_mode radius_effective_mode ");
  EXPECT_EQ(names_in(Model("fractal@hardsphere")),
            "scale background volfraction radius fractal_dim cor_length sld_block sld_solvent "
            "radius_effective ");
}

TEST(Models, SumsAndProductsNameTheirParametersAsSasmodelsDoes) {
  EXPECT_EQ(names_in(Model("lorentz+guinier")),
            "scale background A_scale A_cor_length B_scale B_rg ");
  EXPECT_EQ(names_in(Model("lorentz") * Model("guinier")), "scale background A_cor_length B_rg ");
  EXPECT_EQ(names_in(Model("dab + lorentz*guinier")),
            "scale background C_scale C_cor_length AB_scale A_cor_length B_rg ");
  EXPECT_REFUSED(Model("dab+porod") * Model("dab"), "is a sum, so it cannot be a factor");
  EXPECT_REFUSED(Model(Model("dab+porod"), Model("hardsphere")), "not a form factor");
  EXPECT_REFUSED(Model("dab+"), "unknown model ''");
}

TEST(Models, ASumAddsItsPartsAndAProductMultipliesThem) {
  const Points points = Points::logarithmic(0.01, 0.3, 7);
  const Context context("cpu");
  const auto curve = [&](const Parameters& parameters) {
    return Calculator(parameters.model(), points, {.context = context})(parameters);
  };
  const auto spheres =
      curve(Parameters(Model("sphere@hardsphere"), {{"background", 0}, {"radius_pd", 0.1}}));
  const auto whole =
      curve(Parameters(Model("sphere@hardsphere*lorentz+porod"), {{"scale", 2},
                                                                  {"background", 3},
                                                                  {"AB_scale", 5},
                                                                  {"A_radius_pd", 0.1},
                                                                  {"B_cor_length", 7},
                                                                  {"C_scale", 1e-4}}));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const double q = points.q[i];
    EXPECT_NEAR(whole[i] / (3 + 2 * (5 * spheres[i] / (1 + 49 * q * q) + 1e-4 / (q * q * q * q))),
                1, 1e-12);
  }
}

TEST(Models, ABlocksChordsGiveItsMeanOverDirections) {
  const Model by_chords("parallelepiped");
  std::string text(by_chords.source());
  const Model by_directions = Model::from_source("plain.cl", text.erase(text.find(" sides"), 6));
  const Points points = Points::logarithmic(1e-5, 0.3, 16);
  const Context context("cpu");
  Calculator fast(by_chords, points, {.context = context});
  Calculator plain(by_directions, points, {.context = context});
  for (const auto& [a, b, c] :
       {std::tuple(2000, 2000, 2000), {2000, 2001, 2829}, {2, 3000, 2000}, {4000, 300, 200}}) {
    const Parameters block(by_chords,
                           {{"background", 0}, {"length_a", a}, {"length_b", b}, {"length_c", c}});
    const double gap = largest_gap(fast(block), plain(block));
    EXPECT_LT(gap, 1e-7) << a << " " << b << " " << c;
    EXPECT_GT(gap, 0) << "both took the same way";
  }
}

TEST(Models, MeshPointsThatAModelCannotHaveAreLeftOut) {
  const Model model = model_with(
      "shape curve\nparameter n - 1 0 2 plain\nparameter x[n] - 4 0 9 size\nneeds p.x[0] <= 4",
      "real volume(Parameters p) { return 1; }\n"
      "real intensity(real q, Parameters p) { return p.x[0]; }");
  EXPECT_EQ(names_in(model), "scale background n x1 x2 ");
  Calculator calculator(model, {{0.1}}, {.device = "cpu"});
  Parameters parameters(model, {{"background", 0}});
  parameters.set(
      "x1", {.width = 0.25, .distribution = Distribution::rectangle, .points = 3, .sigmas = 1});
  EXPECT_DOUBLE_EQ(calculator(parameters)[0], 3.5);
  EXPECT_EQ(calculator.why_unused(parameters, "x2"), "n is 1");
  EXPECT_REFUSED(calculator(parameters.set("x1", 8)), "mine needs x[0] <= 4");
  EXPECT_REFUSED(model_with("shape curve\nparameter x[m] - 4 0 9 size"), "an array's length");
}

TEST(Models, WrongNamesAreExplained) {
  EXPECT_REFUSED(Model("cilinder"), "did you mean 'cylinder'?");
  EXPECT_REFUSED(Model("sphere@hard_sphere"), "did you mean 'hardsphere'?");
  EXPECT_REFUSED(Model("sphere@cylinder"), "'cylinder' is not a structure factor");
  EXPECT_REFUSED(Model("hardsphere@hardsphere"), "not a form factor");
  EXPECT_REFUSED(Model("sphere@hardsphere@hardsphere"), "not a form factor");
  EXPECT_REFUSED(Model("sphere@"), "the choices are");
  EXPECT_REFUSED(Model("absent.cl"), "absent.cl");
}

TEST(Models, MistakesInAFileAreExplainedWithTheirLine) {
  EXPECT_REFUSED(Model::from_source("a.cl", "real f;"), "a.cl: it has no table");
  EXPECT_REFUSED(Model::from_source("a.cl", "\n/* surefoot-sas model 2\n*/"),
                 "a.cl:2: its version is '2'");
  EXPECT_REFUSED(Model::from_source("a.cl", "/* surefoot-sas model 1\n"), "does not end");
  EXPECT_REFUSED(Model::from_source("a.cl", std::string(2 << 20, ' ')), "1 MiB");
  EXPECT_REFUSED(model_with(""), "no line for the shape");
  EXPECT_REFUSED(model_with("shape curve\nparamter"),
                 "mine.cl:3: unknown key 'paramter'; did you mean 'parameter'?");
  EXPECT_REFUSED(model_with("shape curve\nparameter r 5 0 9 size"),
                 "the maximum 'size' is not a number");
  EXPECT_REFUSED(model_with("parameter r - 5 0 4 size"), "within its bounds");
  EXPECT_REFUSED(model_with("parameter r; - 1 0 4 size"), "not a C name");
  EXPECT_REFUSED(model_with("parameter scale - 1 0 4 size"), "cannot be declared");
  EXPECT_REFUSED(model_with("parameter r_pd - 1 0 4 size"), "like a setting of dispersity");
  EXPECT_REFUSED(model_with("parameter r - 1 0 4 size\nparameter r - 1 0 4 size"), "twice");
  EXPECT_REFUSED(model_with("shape axial"),
                 "lacks the function: real amplitude(real qab, real qc, Parameters p)");
  EXPECT_REFUSED(model_with("shape structure", "real structure_factor();"),
                 "start with radius_effective");

  const Model broken = model_with("shape curve",
                                  "real volume(Parameters p) { return 1; }\nreal intensity(real q, "
                                  "Parameters p) { return p.absent; }");
  const Error error = testing::error_of([&] { Calculator(broken, {{0.1}}, {.device = "cpu"}); });
  EXPECT_EQ(error.fault(), Fault::kernel);
  EXPECT_HOLDS(error.build_log(), "mine.cl:5:");
}

TEST(Settings, AreCheckedAndNamed) {
  Parameters parameters{Model("cylinder@hardsphere")};
  EXPECT_REFUSED(parameters.set("lenght", 1), "did you mean 'length'?");
  EXPECT_REFUSED(parameters.set("radius_pd_nsigmas", 1), "did you mean 'radius_pd_nsigma'?");
  EXPECT_REFUSED(parameters.set("radius", -1), "radius=-1 is out of bounds: the minimum is 0");
  EXPECT_REFUSED(parameters.set("volfraction", 0.8), "the maximum is 0.74");
  EXPECT_REFUSED(parameters.set("radius", unbounded), "not a finite number");
  EXPECT_REFUSED(parameters.set("sld_pd", 0.1), "sld is not a size or an angle");
  EXPECT_REFUSED(parameters.set("radius_pd_n", 3.5), "not a whole number");
  EXPECT_REFUSED(parameters.set("radius_effective_mode", 8), "the maximum is 7");
  EXPECT_REFUSED(parameters.parse("radius", "2,5"), "'2,5' is not a finite number");
  EXPECT_REFUSED(parameters.parse("radius_pd_type", "schultz"), "did you mean 'schulz'?");
  EXPECT_REFUSED(parameters.parse("phi_pd_type", "schulz"), "use gaussian or rectangle");
  EXPECT_EQ(parameters.values(), Parameters(parameters.model()).values());

  EXPECT_EQ(parameters.get("radius_pd_n"), 35);
  EXPECT_EQ(parameters.parse("radius_pd_type", "schulz").get("radius_pd_n"), 80);
  EXPECT_EQ(parameters.set("length_pd_n", 9).parse("length_pd_type", "schulz").get("length_pd_n"),
            9);
}

}  // namespace
}  // namespace surefoot::scattering
