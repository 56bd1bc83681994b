#include <cmath>
#include <numbers>
#include <random>

#include "scattering/tests/cases.hpp"
#include "unit/api/support.hpp"

namespace surefoot::scattering {
namespace {

using Values = std::vector<double>;
using std::numbers::pi;

class Calculating : public ::testing::Test {
 protected:
  [[nodiscard]] Values at(const Parameters& parameters, const Points& points, double cutoff = 0,
                          Precision precision = Precision::float64) const {
    return Calculator(parameters.model(), points,
                      {.precision = precision, .cutoff = cutoff, .context = context})(parameters);
  }

  Context context{testing::tested_devices().front()};
};

double plain_sinc(double x) {
  return x == 0 ? 1 : std::sin(x) / x;
}

/// With the standard library's functions, and the parameters of the built-in model.
Model on_host(const std::string& name, HostFunctions functions) {
  ModelTable table = Model(name).table();
  std::erase_if(table.parameters, [](const Parameter& each) {
    return each.kind == Parameter::Kind::angle || each.name == "scale" || each.name == "background";
  });
  table.radius_modes.clear();
  return {table, std::move(functions)};
}

Model cylinder_on_host() {
  const auto volume = [](auto p) { return pi * p[2] * p[2] * p[3]; };
  return on_host("cylinder", {.value =
                                  [=](Direction q, auto p) {
                                    const double x = q.a * p[2];
                                    return (p[0] - p[1]) * volume(p) *
                                           (x == 0 ? 1 : 2 * ::j1(x) / x) *
                                           plain_sinc(q.c * p[3] / 2);
                                  },
                              .volume = volume,
                              .diameter = [](auto p) { return std::hypot(2 * p[2], p[3]); }});
}

Model block_on_host() {
  const auto volume = [](auto p) { return p[2] * p[3] * p[4]; };
  return on_host("parallelepiped",
                 {.value =
                      [=](Direction q, auto p) {
                        return (p[0] - p[1]) * volume(p) * plain_sinc(q.a * p[2] / 2) *
                               plain_sinc(q.b * p[3] / 2) * plain_sinc(q.c * p[4] / 2);
                      },
                  .volume = volume,
                  .diameter = [](auto p) { return std::hypot(p[2], p[3], p[4]); }});
}

TEST_F(Calculating, HostFunctionsAgreeWithModelFiles) {
  const Points flat{{0.01, -0.03, 0, 0.2}, {0.02, 0.05, 0, -0.1}};
  for (const auto& [host, size] :
       {std::pair{cylinder_on_host(), "radius"}, {block_on_host(), "length_a"}}) {
    for (const Points& points : {Points::logarithmic(0.001, 0.4, 7), flat}) {
      const auto with = [&, size = size](const Model& model) {
        Parameters parameters{Model(model, Model("hardsphere")), {{"structure_factor_mode", 1}}};
        if (!model.table().radius_modes.empty()) parameters.set("radius_effective_mode", 0);
        return at(parameters.set(size, {.width = 0.1, .points = 3})
                      .set("theta", {.width = 9, .points = 3}),
                  points);
      };
      EXPECT_LT(largest_gap(with(host), with(Model(host.name()))), 1e-8) << host.name();
    }
  }
}

TEST_F(Calculating, HostFunctionsNeedNoDeviceAndTheirErrorsPass) {
  const Model line({.name = "line", .parameters = {{"slope", "", 2}}}, {[](Direction q, auto p) {
                     if (p[0] == 7) throw std::domain_error("seven");
                     return p[0] * q.c;
                   }});
  Calculator calculator(line, {{1, 3}}, {.device = "no such device"});
  EXPECT_FALSE(calculator.device());
  EXPECT_EQ(calculator(Parameters(line, {{"background", 1}})), (Values{3, 7}));
  EXPECT_THROW((void)calculator(Parameters(line, {{"slope", 7}})), std::domain_error);
}

TEST_F(Calculating, SpecialFunctionsMatchTheStandardLibrary) {
  const Model probe = Model::from_source("probe.cl", R"(/* surefoot-sas model 1
      shape curve
      parameter which - 0 0 3 plain */
      real volume(Parameters p) { return 1; }
      real intensity(real x, Parameters p) {
        return p.which == 0 ? sinc(x) : p.which == 1 ? disc_form(x) : p.which == 2 ? sphere_form(x) : exp_remainder(2, x);
      })");
  Points points = Points::logarithmic(0.01, 3000, 2000);
  for (double& x : points.q) x = static_cast<float>(x);
  for (const auto& [precision, epsilon] :
       {std::pair{Precision::float64, 5e-15}, {Precision::float32, 1e-6}}) {
    for (int which = 0; which < 4; ++which) {
      const Values found =
          at(Parameters(probe, {{"which", which}, {"background", 0}}), points, 0, precision);
      for (std::size_t i = 0; i < found.size(); ++i) {
        const long double x = points.q[i];
        const long double expected[] = {std::sin(x) / x, 2 * ::j1l(x) / x,
                                        3 * (std::sin(x) - x * std::cos(x)) / (x * x * x),
                                        (std::expm1(-x) + x) / (x * x)};
        ASSERT_NEAR(found[i], expected[which], epsilon) << "function " << which << " at " << x;
      }
    }
  }
}

/// The mean of sinc^2 over directions has a closed form, which here is asymptotic.
TEST_F(Calculating, AveragesOfVeryLongRodsConverge) {
  for (const double length : {3e3, 4e4, 5e5}) {
    const Parameters rod(Model("cylinder"),
                         {{"radius", 1e-6}, {"length", length}, {"background", 0}});
    const double x = length * 0.9;
    const double sine_integral =
        pi / 2 - std::cos(x) / x * (1 - 2 / (x * x)) - std::sin(x) / (x * x);
    const double mean = 2 * sine_integral / x - std::pow(plain_sinc(x / 2), 2);
    const Values found = at(rod, {{0.9, 0}});
    EXPECT_NEAR(found[0] / found[1] / mean, 1, 1e-9) << length;
  }
  EXPECT_REFUSED(at(Parameters(Model("cylinder"), {{"length", 1e9}}), {{0.5}}),
                 "too large to average");
  EXPECT_REFUSED(at(Parameters(cylinder_on_host(), {{"length", 1e9}}), {{0.5}}),
                 "too large to average");
  const Parameters slab(Model("parallelepiped"), {{"length_a", 1e5}, {"length_b", 1e5}});
  EXPECT_REFUSED(at(slab, {{0.5}}), "too large to average");
}

/// Overstating a diameter only adds nodes, so it shows the error of the usual number.
TEST_F(Calculating, MoreNodesChangeNothing) {
  std::mt19937 random(9);
  const auto size = [&] { return std::exp(std::uniform_real_distribution(1.0, 7.0)(random)); };
  for (const auto& [name, sizes] : {std::pair{"cylinder", std::vector{"radius", "length"}},
                                    {"ellipsoid", {"radius_polar", "radius_equatorial"}}}) {
    const Model usual(name);
    std::string source(usual.source());
    source.insert(source.find("return", source.find("real diameter")) + 6, " 300 + 2 *");
    const Model finer = Model::from_source(name, source);
    // One q each, so that no rule is chosen for a larger neighbour.
    Calculator few(usual, {{0.3}}, {.context = context});
    Calculator many(finer, {{0.3}}, {.context = context});
    for (int trial = 0; trial < 200; ++trial) {
      const Parameters parameters(usual,
                                  {{sizes[0], size()}, {sizes[1], size()}, {"background", 0}});
      ASSERT_LT(largest_gap(few(parameters), many(parameters)), 1e-8) << name << " " << trial;
    }
  }
}

TEST_F(Calculating, TooSmallADiameterIsFound) {
  const auto error_with = [](double share) {
    const Model pair({.name = "pair", .shape = Shape::axial, .parameters = {{"apart", "Ang", 400}}},
                     {.value = [](Direction q, auto p) { return std::cos(q.c * p[0] / 2); },
                      .diameter = [=](auto p) { return share * p[0]; }});
    return Calculator(pair, Points::logarithmic(0.01, 0.5, 20)).averaging_error(Parameters(pair));
  };
  EXPECT_LT(error_with(1), 1e-9);
  EXPECT_GT(error_with(0.5), 1e-3);

  const Parameters empty(block_on_host(), {{"length_a", 0}, {"length_b", 0}, {"length_c", 0}});
  EXPECT_EQ(Calculator(empty.model(), {{0.1}}).averaging_error(empty), 0);
}

TEST_F(Calculating, AnyCountAndOrderOfPointsGivesTheSameCurve) {
  Parameters parameters{Model("ellipsoid")};
  parameters.set("radius_polar", {.width = 0.1, .points = 5});
  Points all = Points::logarithmic(0.001, 0.3, 1100);
  std::shuffle(all.q.begin(), all.q.end(), std::mt19937(1));
  const Values whole = at(parameters, all);
  for (const int count : {1, 15, 16, 17, 33, 200}) {
    const Values part = at(parameters, {Values(all.q.begin(), all.q.begin() + count)});
    EXPECT_LT(largest_gap(part, Values(whole.begin(), whole.begin() + count)), 1e-8) << count;
  }
  EXPECT_EQ(at(parameters, all), whole);
}

/// At q = 0 a sphere gives <V^2> / <V>, which a Gaussian's moments give exactly.
TEST_F(Calculating, AMillionMeshPointsKeepTheirAccuracyInFloat) {
  Parameters parameters(Model("core_shell_sphere"),
                        {{"radius", 50}, {"thickness", 50}, {"sld_core", 2}, {"background", 0}});
  for (const char* name : {"radius", "thickness"})
    parameters.set(name, {.width = 0.1, .points = 1000, .sigmas = 8});
  const double v = 0.005;  // The outer radius's variance, over its mean squared.
  const double expected =
      1e-4 * 4 * pi / 3 * 1e6 * (1 + 15 * v + 45 * v * v + 15 * v * v * v) / (1 + 3 * v);
  EXPECT_LT(largest_gap(at(parameters, {{0}}), {expected}), 1e-10);
  EXPECT_LT(largest_gap(at(parameters, {{0}}, 0, Precision::float32), {expected}), 2e-6);
}

TEST_F(Calculating, TheCutoffPrunesAMeshThatWouldBeTooLarge) {
  Parameters parameters{Model("parallelepiped")};
  for (const char* name : {"length_a", "length_b", "length_c", "theta", "phi", "psi"}) {
    parameters.set(name, {.width = 0.01, .points = 101, .sigmas = 50});
  }
  const Points points{{0.004}, {0.003}};
  EXPECT_REFUSED(at(parameters, points), "over 1e10 points");
  EXPECT_LT(largest_gap(at(parameters, points, 1e-7), at(Parameters(parameters.model()), points)),
            1e-3);
  EXPECT_REFUSED(at(parameters, points, 0.1), "above the cutoff of 0.1");
}

TEST_F(Calculating, TheCutoffIsStrict) {
  Parameters parameters{Model("sphere")};
  parameters.set("radius", {0.1, Distribution::rectangle, 4});
  EXPECT_EQ(at(parameters, {{0.1}}, 0.2499), at(parameters, {{0.1}}));
  EXPECT_REFUSED(at(parameters, {{0.1}}, 0.25), "above the cutoff");
}

TEST_F(Calculating, SmearingTakesAnyOrderRepeatsAndExactPoints) {
  const Parameters parameters{Model("sphere")};
  const Values sorted = at(parameters, {{0.02, 0.05, 0.09, 0.1}, {}, {0.01, 0, 0.02, 0.02}});
  EXPECT_EQ(at(parameters, {{0.1, 0.05, 0.02, 0.09, 0.1}, {}, {0.02, 0, 0.01, 0.02, 0.02}}),
            (Values{sorted[3], sorted[1], sorted[0], sorted[2], sorted[3]}));
  EXPECT_EQ(sorted[1], at(parameters, {{0.05}})[0]);
  EXPECT_GT(at(parameters, {{0.09}, {}, {0.01}})[0], 100 * at(parameters, {{0.09}})[0]);
}

TEST_F(Calculating, EdgesOfTheParametersGiveTheirLimits) {
  EXPECT_EQ(at(Parameters(Model("sphere"), {{"radius", 0}, {"radius_pd", 0.1}}), {{0, 0.1}}),
            Values(2, 0.001));
  EXPECT_EQ(at(Parameters(Model("hayter_msa"), {{"volfraction", 0}}), {{0.1}}), Values{1});
  const Points points{{0, 1e-7, 0.02, 0.3}};
  const auto fractal = [&](double dimension) {
    return at(Parameters(Model("fractal"), {{"fractal_dim", dimension}}), points);
  };
  EXPECT_LT(largest_gap(fractal(1), fractal(1 + 1e-9)), 1e-7);
  EXPECT_NEAR(fractal(2)[0] / fractal(2)[1], 1, 1e-8);
  for (const double eta : {1e-4, 0.3, 0.74}) {
    const Values hard = at(Parameters(Model("hardsphere"), {{"volfraction", eta}}), points);
    EXPECT_NEAR(hard[0] / (std::pow(1 - eta, 4) / std::pow(1 + 2 * eta, 2)), 1, 1e-12);
    const Parameters uncharged(Model("hayter_msa"),
                               {{"volfraction", eta}, {"radius_effective", 50}, {"charge", 1e-6}});
    EXPECT_LT(largest_gap(at(uncharged, points), hard), 1e-5) << eta;
  }
}

/// Transforms S(q) back, to see that g is 0 in the core and c is the potential outside it. A
/// Gaussian blur makes the integrals converge, and multiplies a Yukawa tail by a known factor.
TEST_F(Calculating, HayterMsaMeetsTheClosureThatDefinesIt) {
  struct Fluid {
    double radius, eta, charge, salt;
  };
  for (const Fluid fluid : {Fluid{31.3, 0.108, 3.08, 0},
                            {20.75, 0.0192, 19, 0},
                            {22, 0.0774, 62, 0.001},
                            {130, 0.342, 70.9, 0.348},
                            {258, 0.0091, 10.7, 1e-5},
                            {37.7, 0.00165, 31.5, 0.000518},
                            {40, 0.55, 30, 0.005},
                            // Where sasmodels' S(q) is not that of hard cores.
                            {43, 0.38, 2.7, 0.00025},
                            {213, 0.22, 28.7, 0.73}}) {
    const double width = 2 * fluid.radius;
    const double blur = 0.02 * width;
    const Points points = Points::linear(0, 8 / blur, 40001);
    const Values s = at(Parameters(Model("hayter_msa"), {{"radius_effective", fluid.radius},
                                                         {"volfraction", fluid.eta},
                                                         {"charge", fluid.charge},
                                                         {"concentration_salt", fluid.salt}}),
                        points);
    const double density = 6 * fluid.eta / (pi * std::pow(width, 3));
    const auto in_space = [&](double r, auto of_s) {
      double sum = 0;
      for (std::size_t i = 0; i < s.size(); ++i) {
        const double q = points.q[i];
        sum += of_s(s[i]) * q * std::sin(q * r) * std::exp(-q * q * blur * blur / 2);
      }
      return sum * points.q[1] / (2 * pi * pi * density * r);
    };
    const double bjerrum = 167101 / (71.08 * 318.16);
    const double kappa =
        std::sqrt(4 * pi * bjerrum * (density * fluid.charge + 2 * 6.02214e-4 * fluid.salt));
    const double r = 1.2 * width / std::cbrt(fluid.eta);
    const double potential = bjerrum * std::pow(fluid.charge / (1 + kappa * fluid.radius), 2) *
                             std::exp(kappa * (width - r)) / r;
    EXPECT_NEAR(in_space(0.6 * width, [](double x) { return x - 1; }), -1, 1e-6) << fluid.radius;
    EXPECT_NEAR(in_space(r, [](double x) { return 1 / x - 1; }),
                potential * std::exp(std::pow(kappa * blur, 2) / 2), 1e-4 * potential + 1e-9)
        << fluid.radius;
    EXPECT_GT(in_space(1.1 * width, [](double x) { return x - 1; }), -1 - 1e-6) << fluid.radius;
  }
}

TEST_F(Calculating, BadPointsAndMixturesAreRefused) {
  const Parameters sphere{Model("sphere")};
  EXPECT_REFUSED(at(sphere, {}), "points, not 0");
  EXPECT_REFUSED(at(sphere, {{0.1, -0.2}}), "q is -0.2 at point 2");
  EXPECT_REFUSED(at(sphere, {{NAN}}), "q is nan");
  EXPECT_REFUSED(at(sphere, {{0.1, 0.2}, {0.1}}), "2 values of q, but 1 of qy");
  EXPECT_REFUSED(at(sphere, {{0.1}, {0.1}, {0.1}}), "both dq and dq_across");
  EXPECT_REFUSED(at(sphere, {{0.1}}, -1), "cutoff must be");
  EXPECT_REFUSED(Calculator(Model("vesicle"), {{0.1}}, {.context = context})(sphere),
                 "for sphere, not vesicle");
  EXPECT_REFUSED(at(Parameters(Model("vesicle@hardsphere"), {{"volfraction", 0.5}}), {{0.1}}),
                 "allows 0.74 at most");
}

TEST(CalculatingWithoutDoubles, DoubleIsNeverSilentlyFloat) {
  testing::use_test_driver("lacks cl_khr_fp64");
  const auto device_for = [](const char* model, Precision precision) {
    return *Calculator(Model(model), {{0.1}}, {.precision = precision}).device();
  };
  EXPECT_FALSE(device_for("sphere", Precision::float32).doubles);
  EXPECT_TRUE(device_for("sphere", Precision::float64).is_engine);
  EXPECT_TRUE(device_for("sphere@hayter_msa", Precision::float32).is_engine);
  EXPECT_HOLDS(
      testing::error_of([] { Calculator(Model("sphere"), {{0.1}}, {.device = "gpu"}); }).what(),
      "double");
}

}  // namespace
}  // namespace surefoot::scattering
