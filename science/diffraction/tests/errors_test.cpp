#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

class Errors : public testing::AnyDevice {};
INSTANTIATE_TEST_SUITE_P(On, Errors, ::testing::ValuesIn(testing::tested_devices()));

double covariance(const Pattern& pattern, std::size_t lags, std::size_t bin, std::size_t lag) {
  const double coefficient = lag == 0 ? 1 : pattern.correlations.at(bin * lags + lag - 1);
  return coefficient * pattern.sigma[bin] * pattern.sigma[bin + lag];
}

// Intensities are linear in the pixels, so frames of one photon give each pixel's effect on each
// bin, and with it the exact covariances.
TEST_P(Errors, AreThoseThatEachPixelsEffectImplies) {
  constexpr Shape shape{9, 12};
  auto pixels = random_pixels<int>(shape, 20, 900);
  pixels[40] = -1;
  for (const auto& [split, points] :
       {std::pair{Split::bbox, 4U}, std::pair{Split::bbox, 41U}, std::pair{Split::full, 23U}}) {
    Integrator integrator(context, facing(shape), shape,
                          {.points = points, .split = split, .dummy = Dummy{-1, 0}});
    std::vector<double> expected(std::size_t{points} * points);
    for (std::size_t pixel = 0; pixel < pixels.size(); ++pixel) {
      std::vector<int> photon(pixels.size());
      photon[pixel] = 1;
      photon[40] = -1;
      const auto effect = integrator.integrate({shape, photon}).intensity;
      for (std::size_t at = 0; at < expected.size(); ++at) {
        expected[at] += double{effect[at / points]} * effect[at % points] * pixels[pixel];
      }
    }
    const Pattern pattern = integrator.integrate({shape, pixels});
    const std::size_t lags = integrator.axes().correlated_bins;
    for (std::size_t bin = 0; bin < points; ++bin) {
      for (std::size_t lag = 0; bin + lag < points; ++lag) {
        const double wanted = expected[bin * points + bin + lag];
        EXPECT_NEAR(lag <= lags ? covariance(pattern, lags, bin, lag) : 0, wanted, 1e-5 * wanted)
            << points << " bins, bin " << bin << ", lag " << lag;
      }
    }
  }
}

TEST(ErrorModels, HaveTheSameCorrelationsInAGpusTeams) {
  testing::use_test_driver("");
  constexpr Shape shape{600, 600};
  const auto pixels = random_pixels<int>(shape, 20, 900);
  for (const ErrorModel model : {ErrorModel::poisson, ErrorModel::azimuthal}) {
    // Few bins, so that each has a team, and narrow ones, so that a pixel reaches several.
    const Options options{
        .points = 40, .unit = Unit::r_mm, .radial_range = {{20, 22}}, .error_model = model};
    const auto correlations = [&](const char* device) {
      Integrator integrator(Context(device), facing(shape), shape, options);
      return integrator.integrate({shape, pixels}).correlations;
    };
    const auto alone = correlations("cpu");
    const auto in_teams = correlations("gpu");
    ASSERT_GE(alone.size(), 3 * options.points);
    ASSERT_EQ(in_teams.size(), alone.size());
    for (std::size_t at = 0; at < alone.size(); ++at) EXPECT_NEAR(in_teams[at], alone[at], 1e-6);
  }
}

TEST(ErrorModels, PredictTheScatterOfSumsOverPoissonFrames) {
  constexpr Shape shape{60, 70};
  constexpr std::size_t frames = 600;
  constexpr std::size_t first = 40;
  constexpr std::size_t end = 70;
  for (const auto& [model, rate] :
       {std::pair{ErrorModel::poisson, 0.1}, std::pair{ErrorModel::poisson, 50.0},
        std::pair{ErrorModel::azimuthal, 50.0}}) {
    Integrator integrator(Context("cpu"), facing(shape), shape,
                          {.points = 150, .solid_angle = false, .error_model = model});
    const std::size_t lags = integrator.axes().correlated_bins;
    std::mt19937 random(5);
    std::poisson_distribution<int> photons(rate);
    std::vector<int> pixels(shape.pixels());
    double scatter = 0;
    double predicted = 0;
    double if_independent = 0;
    for (std::size_t frame = 0; frame < frames; ++frame) {
      for (int& pixel : pixels) pixel = photons(random);
      const Pattern pattern = integrator.integrate({shape, pixels});
      double deviation = 0;
      for (std::size_t bin = first; bin < end; ++bin) {
        deviation += pattern.intensity[bin] - rate;
        if_independent += covariance(pattern, lags, bin, 0);
        for (std::size_t lag = 0; lag <= lags && bin + lag < end; ++lag) {
          predicted += (lag == 0 ? 1 : 2) * covariance(pattern, lags, bin, lag);
        }
      }
      scatter += deviation * deviation;
    }
    EXPECT_NEAR(std::sqrt(predicted / scatter), 1, 0.1) << to_string(model) << " " << rate;
    EXPECT_LT(std::sqrt(if_independent / scatter), 0.6);
  }
}

TEST(ErrorModels, CountPhotonsAndGiveAnEmptyBinTheVarianceOfOne) {
  constexpr Shape shape{20, 50};
  Integrator integrator(Context("cpu"), facing(shape), shape,
                        {.points = 1, .split = Split::no, .solid_angle = false});
  EXPECT_EQ(integrator.axes().correlated_bins, 0U);
  std::vector<int> pixels(shape.pixels());
  EXPECT_FLOAT_EQ(integrator.integrate({shape, pixels}).sigma[0], 0.001F);
  std::fill_n(pixels.begin(), 9, 1);
  EXPECT_FLOAT_EQ(integrator.integrate({shape, pixels}).sigma[0], 0.003F);
}

TEST(ErrorModels, HaveCorrelationsOnlyWhereTheyAreWantedAndFit) {
  const Context context("cpu");
  constexpr Shape shape{4, 4};
  const auto lags = [&](const Options& options) {
    return Integrator(context, facing(shape), shape, options).axes().correlated_bins;
  };
  EXPECT_EQ(lags({.points = 2}), 1U);
  EXPECT_EQ(lags({.points = 2, .azimuth_points = 2}), 0U);
  EXPECT_EQ(lags({.points = 20000, .correlations = false}), 0U);
  EXPECT_REFUSED(lags({.points = 20000}), "--no-correlations");
}

}  // namespace
}  // namespace surefoot::diffraction
