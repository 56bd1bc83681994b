#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

/// Integrates a frame of several bands with every correction, beside a plain loop in doubles.
void expect_plain_sums(const Context& context, ErrorModel model) {
  constexpr Shape shape{301, 467};
  constexpr std::size_t points = 37;
  const Geometry geometry = facing(shape);
  auto pixels = random_pixels<int>(shape, -3, 900);
  const auto mask = random_pixels<std::uint8_t>(shape, 0, 1.1, 2);
  const auto dark = random_pixels<float>(shape, 0, 50, 3);
  auto flat = random_pixels<double>(shape, 0.5, 1.5, 4);
  flat[7] = 0;
  flat[5000] = NAN;
  Integrator integrator(context, geometry, shape,
                        {.points = points,
                         .unit = Unit::r_mm,
                         .split = Split::no,
                         .radial_range = Interval{0, 50},
                         .mask = Frame({shape, mask}),
                         .dark = Frame({shape, dark}),
                         .flat = Frame({shape, flat}),
                         .dummy = Dummy{-1, 1},
                         .polarization = 0.9,
                         .error_model = model});
  const Pattern pattern = integrator.integrate({shape, pixels}, 4);

  struct Sums {
    double signal, response, variance, count;
  };
  std::vector<Sums> bins(points);
  for (std::size_t at = 0; at < pixels.size(); ++at) {
    if (mask[at] != 0 || pixels[at] <= 0 || !(flat[at] > 0)) continue;
    const std::size_t row = at / shape.columns;
    const Spot spot(geometry, row + 0.5, at % shape.columns + 0.5);
    const double cosine = std::cos(spot.two_theta);
    const double polarization =
        (1 + cosine * cosine - 0.9 * std::cos(spot.chi * pi / 90) * (1 - cosine * cosine)) / 2;
    const double response = flat[at] * std::pow(cosine, 3) * polarization;
    const double signal = pixels[at] - double{dark[at]};
    Sums& bin = bins.at(static_cast<std::size_t>(spot.radius / (50 * (1 + 0x1p-23)) * points));
    const double mean_before = bin.count > 0 ? bin.signal / bin.response : signal / response;
    bin = {bin.signal + signal, bin.response + response, bin.variance, bin.count + 1};
    bin.variance +=
        model == ErrorModel::poisson
            ? pixels[at]
            : (signal - mean_before * response) * (signal - bin.signal / bin.response * response);
  }
  ASSERT_EQ(bins.back().count, 0);
  for (std::size_t at = 0; at < points; ++at) {
    const auto [signal, response, variance, count] = bins[at];
    const double intensity = count > 0 ? signal / response / 4 : 0;
    const double sigma = count > 0 ? std::sqrt(variance) / response / 4 : 0;
    EXPECT_EQ(pattern.count[at], count) << at;
    EXPECT_NEAR(pattern.intensity[at], intensity, 1e-6 * intensity) << at;
    EXPECT_NEAR(pattern.sigma[at], sigma, 2e-6 * sigma) << at;
  }
}

class Integration : public testing::AnyDevice {};
INSTANTIATE_TEST_SUITE_P(On, Integration, ::testing::ValuesIn(testing::tested_devices()));

TEST_P(Integration, AgreesWithAPlainLoop) {
  expect_plain_sums(context, ErrorModel::poisson);
  expect_plain_sums(context, ErrorModel::azimuthal);
}

TEST(Integrators, AgreeWithAPlainLoopInAGpusTeams) {
  testing::use_test_driver("");
  expect_plain_sums(Context("gpu"), ErrorModel::poisson);
}

TEST(Integrators, LoseNothingInALongSum) {
  constexpr Shape shape{1500, 1500};
  std::vector<float> pixels(shape.pixels(), 0.125F);
  pixels[0] = 4e9F;  // A float sum that starts with it would never grow.
  Integrator integrator(Context("cpu"), facing(shape), shape,
                        {.points = 1, .split = Split::no, .solid_angle = false});
  const double mean = total(pixels) / static_cast<double>(pixels.size());
  EXPECT_NEAR(integrator.integrate({shape, pixels}).intensity[0], mean, 2e-7 * mean);
}

TEST(Integrators, TakeEveryPixelTypeAndWrapTheDetectorsDummy) {
  constexpr Shape shape{9, 11};
  Geometry geometry = facing(shape);
  geometry.detector.dummy = {-2, 1.5};
  Integrator integrator(Context("cpu"), geometry, shape, {.points = 5});
  const auto pattern_as = [&]<typename T>(T) {
    std::vector<T> pixels(shape.pixels());
    std::iota(pixels.begin(), pixels.end(), 0);
    pixels[3] = std::is_floating_point_v<T> ? std::numeric_limits<T>::quiet_NaN() : T(-1);
    pixels[4] = std::is_floating_point_v<T> ? std::numeric_limits<T>::infinity() : T(-1);
    pixels[50] = static_cast<T>(-2);
    return integrator.integrate({shape, pixels});
  };
  const Pattern expected = pattern_as(0);
  EXPECT_NEAR(total(expected.count), 96, 1e-4);
  [&](auto... zeros) {
    for (const Pattern& pattern : {pattern_as(zeros)...}) EXPECT_EQ(pattern, expected);
  }(std::uint8_t{}, std::int8_t{}, std::uint16_t{}, std::int16_t{}, 0U, 0L, 0UL, 0.0F, 0.0);
}

TEST(Integrators, RefuseWhatCannotBeDone) {
  const Context context("cpu");
  constexpr Shape shape{40, 50};
  const auto make = [&](const Options& options) {
    return Integrator(context, facing(shape), shape, options);
  };
  const std::vector<int> ones(shape.pixels(), 1);
  EXPECT_REFUSED(make({.points = 0}), "at least 1");
  EXPECT_REFUSED(make({.points = 1 << 20, .azimuth_points = 1UL << 60}), "too many bins");
  EXPECT_REFUSED(Integrator(context, facing({400, 400}), {400, 400}, {.points = 1 << 24}),
                 "too fine");
  EXPECT_REFUSED(make({.radial_range = Interval{2, 1}}), "must rise");
  EXPECT_REFUSED(make({.radial_range = Interval{500, 600}}), "no usable pixel");
  EXPECT_REFUSED(make({.azimuth_range = Interval{0, 400}}), "azimuthal range");
  EXPECT_REFUSED(make({.polarization = 99}), "polarization");
  EXPECT_REFUSED(make({.mask = Frame({shape, ones})}), "leaves no pixel");
  EXPECT_REFUSED(make({.dark = Frame({{50, 40}, ones})}), "the dark is 50 x 40");
  EXPECT_REFUSED(make({}).integrate({{50, 40}, ones}), "not 40 x 50");
  EXPECT_REFUSED(make({}).integrate({shape, ones}, 0), "normalization");
  EXPECT_REFUSED(FrameView({3, 3}, ones), "needs 36 bytes");
  Geometry unknown = facing(shape);
  unknown.wavelength.reset();
  EXPECT_REFUSED(Integrator(context, unknown, shape), "needs a wavelength");
}

}  // namespace
}  // namespace surefoot::diffraction
