#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

class Splitting : public ::testing::TestWithParam<Split> {
 protected:
  static constexpr Shape shape{41, 53};

  Pattern integrate(Options options) {
    options.unit = Unit::r_mm;
    options.split = GetParam();
    options.solid_angle = false;
    return Integrator(context, geometry, shape, options).integrate({shape, pixels});
  }

  Context context{"cpu"};
  Geometry geometry = facing(shape);
  std::vector<int> pixels = random_pixels<int>(shape, 100, 900);
};
INSTANTIATE_TEST_SUITE_P(By, Splitting, ::testing::Values(Split::no, Split::bbox, Split::full),
                         [](const auto& test) { return to_string(test.param); });

TEST_P(Splitting, KeepsEveryPixelAndEveryCount) {
  const double counts = std::accumulate(pixels.begin(), pixels.end(), 0.0);
  for (const std::size_t points : {1, 17, 400}) {
    for (const std::size_t sectors : {0, 1, 50}) {
      for (const bool exact : {false, true}) {
        Options options{.points = points, .azimuth_points = sectors, .exact = exact};
        if (exact) options.azimuth_range = {-180, 180};
        const Pattern pattern = integrate(options);
        const double signal = std::inner_product(pattern.count.begin(), pattern.count.end(),
                                                 pattern.intensity.begin(), 0.0);
        EXPECT_NEAR(total(pattern.count), shape.pixels(), 2e-3)
            << points << " " << sectors << exact;
        EXPECT_NEAR(signal, counts, 1e-6 * counts) << points << " " << sectors << exact;
      }
    }
  }
}

TEST_P(Splitting, ExactRangesAreWindowsOnTheWhole) {
  const Pattern whole = integrate({.points = 20,
                                   .azimuth_points = 12,
                                   .radial_range = Interval{0, 5},
                                   .azimuth_range = Interval{-180, 180},
                                   .exact = true});
  // Sectors 11 and 0, across the seam.
  const Pattern part = integrate({.points = 8,
                                  .radial_range = Interval{1, 3},
                                  .azimuth_range = Interval{150, -150},
                                  .exact = true});
  for (std::size_t bin = 0; bin < 8; ++bin) {
    EXPECT_GT(part.count[bin], 10);
    EXPECT_NEAR(part.count[bin], whole.count[11 * 20 + 4 + bin] + whole.count[4 + bin], 1e-3);
  }
}

TEST_P(Splitting, ASectorMayCrossTheSeam) {
  const Options across{.points = 9, .azimuth_points = 3, .azimuth_range = Interval{160, 215}};
  const Pattern expected = integrate(across);
  geometry.rot3 = pi;
  const Pattern turned =
      integrate({.points = 9, .azimuth_points = 3, .azimuth_range = Interval{-20, 35}});
  for (std::size_t bin = 0; bin < 27; ++bin) {
    EXPECT_NEAR(turned.count[bin], expected.count[bin], 2e-3) << bin;
  }
  EXPECT_GT(total(turned.count), 200);
}

TEST(Boxes, AroundTheBeamAreCutAtZeroExceptInACake) {
  constexpr Shape shape{1, 1};
  // Its centre lies at 0.1 mm, and its box reaches from -0.58 to 0.78.
  const Geometry geometry{.detector = {.pixel1 = 1e-3, .pixel2 = 1e-3},
                          .distance = 1,
                          .poni1 = 0.5e-3,
                          .poni2 = 0.4e-3};
  const double top = std::hypot(0.5, 0.6);
  const auto first_share = [&](std::size_t sectors) {
    return Integrator(Context("cpu"), geometry, shape,
                      {.points = 2, .azimuth_points = sectors, .unit = Unit::r_mm})
        .integrate({shape, std::vector{1}})
        .count[0];
  };
  EXPECT_NEAR(first_share(0), 0.5, 1e-6);
  EXPECT_NEAR(first_share(1), 1 - top / 2 / (2 * (top - 0.1)), 1e-6);
}

TEST(Polygons, HaveTheAreasThatFineSamplingFinds) {
  constexpr Shape shape{6, 7};
  Geometry geometry = facing(shape);
  geometry.poni1 = geometry.poni2 = -0.01;  // Far enough for a pixel's edges to be straight.
  const Options options{.points = 13,
                        .azimuth_points = 11,
                        .unit = Unit::r_mm,
                        .split = Split::full,
                        .radial_range = Interval{14.3, 15},
                        .azimuth_range = Interval{43, 46},
                        .exact = true};
  const Pattern pattern = Integrator(Context("cpu"), geometry, shape, options)
                              .integrate({shape, std::vector<int>(shape.pixels())});
  constexpr std::size_t fine = 100;
  std::vector<double> expected(13 * 11);
  for (std::size_t row = 0; row < shape.rows * fine; ++row) {
    for (std::size_t column = 0; column < shape.columns * fine; ++column) {
      const Spot spot(geometry, (row + 0.5) / fine, (column + 0.5) / fine);
      const double along = (spot.radius - 14.3) / 0.7 * 13;
      const double around = (spot.chi - 43) / 3 * 11;
      if (along < 0 || along >= 13 || around < 0 || around >= 11) continue;
      expected[static_cast<int>(around) * 13 + static_cast<int>(along)] += 1.0 / (fine * fine);
    }
  }
  EXPECT_GT(total(pattern.count), 20);
  for (std::size_t bin = 0; bin < expected.size(); ++bin) {
    EXPECT_NEAR(pattern.count[bin], expected[bin], 3e-3) << bin;
  }
}

}  // namespace
}  // namespace surefoot::diffraction
