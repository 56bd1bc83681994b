#include <cmath>
#include <numbers>
#include <random>

#include "scattering/tests/cases.hpp"
#include "unit/api/support.hpp"

namespace surefoot::scattering {
namespace {

/// Least squares has a closed form for a line.
class FittingALine : public ::testing::Test {
 protected:
  FitResult with(const std::vector<Free>& free, std::span<const double> errors) {
    return fit(calculator, y, errors, Parameters(line), {free});
  }

  Model line{{.name = "line", .parameters = {{"slope", "", 1}, {"idle", "", 1}}},
             {[](Direction q, auto p) { return p[0] * q.c; }}};
  Calculator calculator{line, {{0, 1, 2, 3, 4}}};
  std::vector<double> y{1, 3, 4, 8, 9};
  std::vector<double> halves = std::vector(5, 0.5);
};

TEST_F(FittingALine, GivesTheTextbookValuesAndUncertainties) {
  const FitResult result = with({{"slope"}, {"background"}}, halves);
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.estimates[0].value, 2.1, 1e-5);
  EXPECT_NEAR(result.parameters.get("background"), 0.8, 1e-5);
  EXPECT_NEAR(result.estimates[0].uncertainty, 0.5 / std::sqrt(10), 1e-7);
  EXPECT_NEAR(result.estimates[1].uncertainty, 0.5 * std::sqrt(0.6), 1e-7);
  EXPECT_NEAR(result.correlation[0][1], -2 / std::sqrt(6), 1e-7);
  EXPECT_NEAR(result.reduced_chi_squared, 1.9 / 0.25 / 3, 1e-7);
  EXPECT_NEAR(result.residuals[2], -2, 1e-4);
  EXPECT_NEAR(with({{"slope"}, {"background"}}, {}).estimates[0].uncertainty,
              std::sqrt(1.9 / 3 / 10), 1e-7);
}

TEST_F(FittingALine, FindsTheBestPointOnABoundAndLeavesOneItStartsOn) {
  const FitResult held = with({{"slope", 0, 1.5}, {"background"}}, halves);
  EXPECT_TRUE(held.converged && held.estimates[0].at_bound && !held.estimates[1].at_bound);
  EXPECT_EQ(held.estimates[0].value, 1.5);
  EXPECT_NEAR(held.estimates[1].value, 2, 1e-4);
  EXPECT_NEAR(with({{"slope", 1, 9}, {"background"}}, halves).estimates[0].value, 2.1, 1e-5);
  EXPECT_TRUE(with({{"slope", 0, 1}}, halves).converged);
}

TEST_F(FittingALine, DoesNotDependOnTheUnitsOfTheData) {
  for (const double unit : {1e-9, 1e9}) {
    std::vector<double> scaled = y;
    for (double& value : scaled) value *= unit;
    for (const char* factor : {"scale", "slope"}) {
      const FitResult result =
          fit(calculator, scaled, {}, Parameters(line), {{{factor}, {"background"}}});
      EXPECT_TRUE(result.converged);
      EXPECT_NEAR(result.estimates[0].value / unit, 2.1, 1e-4) << factor << " " << unit;
      EXPECT_NEAR(result.estimates[1].value / unit, 0.8, 1e-4) << factor << " " << unit;
    }
  }
}

TEST_F(FittingALine, SaysWhatTheDataCannotDetermine) {
  const FitResult result = with({{"slope"}, {"scale"}, {"idle"}, {"background"}}, halves);
  for (const int i : {0, 1, 2}) EXPECT_EQ(result.estimates[i].uncertainty, unbounded) << i;
  EXPECT_NEAR(result.estimates[3].uncertainty, 0.5 * std::sqrt(0.6), 1e-6);
  EXPECT_NEAR(result.chi_squared, 7.6, 1e-6);
}

TEST_F(FittingALine, BinsThatShareTheirNoiseCountOnce) {
  Calculator doubled{line, {{0, 0, 1, 1, 2, 2, 3, 3, 4, 4}}};
  Data data{doubled.points(), {1, 1, 3, 3, 4, 4, 8, 8, 9, 9}, std::vector(10, 0.5)};
  data.correlations = {1, 0, 1, 0, 1, 0, 1, 0, 1, 0};
  const FitOptions options{{{"slope"}, {"background"}}};
  const FitResult result = fit(doubled, data, Parameters(line), options);
  EXPECT_NEAR(result.estimates[0].value, 2.1, 1e-5);
  EXPECT_NEAR(result.estimates[0].uncertainty / (0.5 / std::sqrt(10)), 1, 1e-6);
  EXPECT_EQ(result.degrees_of_freedom, 3);
  EXPECT_NEAR(result.chi_squared / 7.6, 1, 1e-6);

  data.correlations.assign(10, 0.9);
  EXPECT_REFUSED(fit(doubled, data, Parameters(line), options), "contradict each other");
}

TEST_F(FittingALine, RefusesWhatCannotBeFitted) {
  EXPECT_REFUSED(with({{"slop"}}, halves), "did you mean 'slope'?");
  EXPECT_REFUSED(with({{"slope"}, {"slope"}}, halves), "freed twice");
  EXPECT_REFUSED(with({{"slope", 2, 3}}, halves), "it starts at 1, outside its bounds, 2 to 3");
  EXPECT_REFUSED(with({{"slope", 1, 1}}, halves), "leave no room");
  EXPECT_REFUSED(with({{"slope"}}, std::vector(5, 0.0)), "an error above 0");
  EXPECT_REFUSED(with({{"slope"}}, std::vector(4, 1.0)), "as many as the 5 points");
}

TEST_F(FittingALine, TiesFollowTheirFormulasAndCarryTheUncertainty) {
  // The line 0.5 slope + slope q has the closed form of one regressor, q + 0.5.
  const FitOptions options{.free = {{"slope"}},
                           .ties = {{"background", "idle / 2"}, {"idle", "slope"}}};
  const FitResult result = fit(calculator, y, halves, Parameters(line), options);
  EXPECT_NEAR(result.estimates[0].value, 83.5 / 41.25, 1e-6);
  EXPECT_EQ(result.tied[1].name, "background");
  EXPECT_NEAR(result.tied[1].value, 83.5 / 41.25 / 2, 1e-6);
  EXPECT_NEAR(result.tied[1].uncertainty, 0.25 / std::sqrt(41.25), 1e-7);

  const auto tied = [&](const std::string& formula, const std::string& name = "idle") {
    return fit(calculator, y, halves, Parameters(line),
               {.free = {{"slope"}}, .ties = {{name, formula}}})
        .tied[0]
        .value;
  };
  EXPECT_DOUBLE_EQ(tied("1 - 2 - 3*4/2/3 + -2^2 + 2**-1 + 2^3^2 + 1e-1*(scale+9)"), 506.5);
  EXPECT_DOUBLE_EQ(tied("sqrt(exp(log(16))) * pi"), 4 * std::numbers::pi);
  EXPECT_REFUSED(tied("2 * (slope"), "a closing bracket is missing at its end");
  EXPECT_REFUSED(tied("2 slope"), "an operator is missing before 'slope'");
  EXPECT_REFUSED(tied("slop"), "did you mean 'slope'?");
  EXPECT_REFUSED(tied("idle + 1"), "go round in a circle");
  EXPECT_REFUSED(tied("1", "slope"), "slope cannot be fitted: it is tied");
  EXPECT_REFUSED(tied(std::string(100, '(')), "over 64 levels");
}

TEST_F(FittingALine, SeveralMeasurementsShareASlopeAndKeepTheirOwnBackgrounds) {
  const Data first{{}, y, halves};
  const Data second{{}, {10, 12, 14, 16, 18}, halves};
  std::vector<Measurement> both{{calculator, first, Parameters(line)},
                                {calculator, second, Parameters(line), "b"}};
  const JointFitResult result = fit(both, {{{"slope"}, {.name = "background", .each = true}}});
  EXPECT_NEAR(result.estimates[0].value, 2.05, 1e-5);
  EXPECT_NEAR(result.estimates[0].uncertainty, 0.5 / std::sqrt(20), 1e-7);
  EXPECT_EQ(result.estimates[2].name, "background.b");
  EXPECT_NEAR(result.curves[1].parameters.get("background"), 9.9, 1e-4);
  EXPECT_NEAR(result.chi_squared_of_each[1], 0.1, 1e-4);
  EXPECT_EQ(result.degrees_of_freedom, 7);

  const JointFitResult tied = fit(both, {.free = {{"slope.1"}, {"background"}, {"background.b"}},
                                         .ties = {{"slope", "slope.1"}}});
  EXPECT_NEAR(tied.chi_squared, result.chi_squared, 1e-6);
  EXPECT_REFUSED(fit(both, {{{"slope.2"}}}), "no measurement is labelled '2'");
  both[1].start.set("slope", 3);
  EXPECT_REFUSED(fit(both, {{{"slope"}}}), "it is shared, but starts at both 1 and 3");
}

TEST(Fitting, ASearchFindsTheMinimumThatOneStartMisses) {
  const Model model("sphere");
  Calculator calculator(model, Points::linear(0.02, 0.25, 80), {.device = "cpu"});
  Data data{calculator.points(), calculator(Parameters(model, {{"radius", 130}, {"scale", 0.1}}))};
  for (const double value : data.intensity) data.error.push_back(0.05 * value);
  FitOptions options{{{"radius"}, {"scale"}}};
  EXPECT_GT(fit(calculator, data, Parameters(model), options).reduced_chi_squared, 10);
  options.starts = 10;
  const FitResult result = fit(calculator, data, Parameters(model), options);
  EXPECT_NEAR(result.estimates[0].value, 130, 1e-5);
  EXPECT_NEAR(result.minima.at(0).values[0], 130, 1e-5);
  EXPECT_GT(result.minima.at(1).chi_squared, 100);

  // Small steps take a series there too, whatever the points of each.
  options.starts = 1;
  SeriesFit series(calculator, Parameters(model), options);
  for (int radius = 50; radius <= 130; ++radius) {
    data.points = Points::linear(0.02, 0.25, radius);
    calculator.set_points(data.points);
    data.error = data.intensity =
        calculator(Parameters(model, {{"radius", radius}, {"background", 1}}));
    for (double& value : data.intensity) value -= 0.999;
    calculator.set_points({{0.1}});
    ASSERT_NEAR(series(data).estimates[0].value, radius, 1e-4);
  }
}

TEST(Fitting, AModelsExceptionEndsTheFitAndAGapInItDoesNot) {
  bool throws = false;
  const Model root({.name = "root", .parameters = {{"x", "", 100}}}, {[&](Direction, auto p) {
                     if (throws && p[0] < 99) throw std::domain_error("no");
                     return std::sqrt(p[0]);
                   }});
  Calculator calculator(root, {{1, 2}});
  const auto run = [&] {
    return fit(calculator, std::vector{0.501, 0.501}, {}, Parameters(root), {{{"x"}}});
  };
  EXPECT_NEAR(run().estimates[0].value, 0.25, 1e-8);
  throws = true;
  EXPECT_THROW(run(), std::domain_error);
}

TEST(Fitting, UncertaintiesMatchTheScatterOfRepeatedExperiments) {
  const Model model("sphere");
  const Parameters truth(model, {{"radius", 60}, {"radius_pd", 0.12}, {"scale", 0.02}});
  Calculator calculator(model, Points::logarithmic(0.005, 0.3, 48), {.device = "cpu"});
  const std::vector<double> exact = calculator(truth);
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  constexpr int trials = 40;
  double pulls = 0;
  double chi_squared = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<double> measured = exact;
    std::vector<double> error = exact;
    for (std::size_t i = 0; i < exact.size(); ++i)
      measured[i] += (error[i] *= 0.03) * normal(random);
    const FitResult result =
        fit(calculator, measured, error, Parameters(model, {{"radius_pd", 0.2}}),
            {{{"radius"}, {"radius_pd"}, {"scale"}}});
    ASSERT_TRUE(result.converged);
    for (const Estimate& each : result.estimates)
      pulls += std::pow((each.value - truth.get(each.name)) / each.uncertainty, 2);
    chi_squared += result.reduced_chi_squared;
  }
  EXPECT_NEAR(std::sqrt(pulls / (3 * trials)), 1, 0.25);
  EXPECT_NEAR(chi_squared / trials, 1, 0.12);
}

TEST(Fitting, FindsAnOrientationFromADetectorInFloat) {
  const Model model("cylinder");
  Points points;
  for (int i = 0; i < 144; ++i) {
    points.q.push_back(0.004 * (i % 12 - 5.5));
    points.qy.push_back(0.004 * (std::floor(i / 12.0) - 5.5));
  }
  Calculator calculator(model, points, {.precision = Precision::float32, .device = "cpu"});
  const auto measured = calculator(Parameters(model, {{"phi", 12}, {"length", 300}}));
  const FitResult result =
      fit(calculator, measured, {}, Parameters(model, {{"phi", 0}}), {{{"phi"}, {"length"}}});
  EXPECT_TRUE(result.converged);
  EXPECT_NEAR(result.estimates[0].value, 12, 1e-3);
  EXPECT_NEAR(result.estimates[1].value, 300, 1e-2);
}

TEST(Fitting, MeasuredSdsFitsAsWellAsWithSasmodels) {
  const auto path = shared_reference("measured/093191_201.dat");
  if (path.empty()) GTEST_SKIP() << "SUREFOOT_REFERENCE_DIR is not set";
  const Data data = read_data(path);
  ASSERT_EQ(data.points.dq.size(), 97);
  const Parameters start(Model("ellipsoid@hayter_msa"), {{"sld", 0.33},
                                                         {"sld_solvent", 2.15},
                                                         {"temperature", 298},
                                                         {"concentration_salt", 0.001},
                                                         {"dielectconst", 71},
                                                         {"radius_polar", 16},
                                                         {"radius_equatorial", 22},
                                                         {"volfraction", 0.1},
                                                         {"charge", 30}});
  Calculator calculator(start.model(), data.points, {.device = testing::tested_devices().front()});
  const FitResult result = fit(calculator, data.intensity, data.error, start,
                               {{{"radius_polar"},
                                 {"radius_equatorial"},
                                 {"volfraction"},
                                 {"charge"},
                                 {"scale"},
                                 {"background"}}});
  EXPECT_TRUE(result.converged);
  // From SciPy's fit of sasmodels' curve, smeared by a Gauss rule.
  EXPECT_NEAR(result.reduced_chi_squared, 3.592, 1e-3);
  EXPECT_LT(result.iterations, 60);
  std::vector<double> values;
  values.reserve(result.estimates.size());
  for (const Estimate& each : result.estimates) values.push_back(each.value);
  EXPECT_LT(largest_gap(values, {14.863, 23.703, 0.07704, 62.085, 6.009, 0.06554}), 5e-4);
}

}  // namespace
}  // namespace surefoot::scattering
