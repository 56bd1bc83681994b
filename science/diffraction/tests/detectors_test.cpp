#include <algorithm>

#include "common/files.hpp"
#include "setup.hpp"

namespace surefoot::diffraction {
namespace {

Geometry cornered(const std::string& name, const std::string& config,
                  const std::string& source = "a.poni") {
  return parse_poni("Distance: 1\nPoni1: 0\nPoni2: 0\nRot1: 0\nRot2: 0\nRot3: 0\nDetector: " +
                        name + "\nDetector_config: " + config,
                    source);
}

/// Where a pixel's centre is, in millimetres from the PONI: down the rows, and along them.
std::pair<double, double> centre_of(const Geometry& geometry, Shape shape, std::size_t row,
                                    std::size_t column) {
  std::vector<std::uint8_t> mask(shape.pixels(), 1);
  mask[row * shape.columns + column] = 0;
  const Axes axes = Integrator(Context("cpu"), geometry, shape,
                               {.points = 1,
                                .azimuth_points = 1,
                                .unit = Unit::r_mm,
                                .split = Split::no,
                                .mask = Frame({shape, mask}),
                                .keep_marked = true})
                        .axes();
  const double chi = axes.azimuth[0] * pi / 180;
  return {axes.radial[0] * std::sin(chi), axes.radial[0] * std::cos(chi)};
}

void expect_at(std::pair<double, double> found, double down, double along) {
  EXPECT_NEAR(found.first, down, 1e-4);
  EXPECT_NEAR(found.second, along, 1e-4);
}

TEST(Orientations, AreTheFrameFlippedAndNothingElse) {
  constexpr Shape shape{30, 41};
  const auto pixels = random_pixels<int>(shape, 0, 1000);
  Geometry geometry = facing(shape);
  geometry.rot1 = 0.1;
  geometry.rot2 = -0.05;
  for (const Split split : {Split::no, Split::bbox, Split::full}) {
    const Options options{.points = 9, .azimuth_points = 12, .split = split};
    geometry.detector.orientation = Orientation::unflipped;
    const auto expected =
        Integrator(Context("cpu"), geometry, shape, options).integrate({shape, pixels}).intensity;
    for (const int orientation : {1, 2, 4}) {
      std::vector<int> flipped;
      for (std::size_t at = 0; at < pixels.size(); ++at) {
        const std::size_t row = orientation != 4 ? 29 - at / 41 : at / 41;
        flipped.push_back(pixels[row * 41 + (orientation != 2 ? 40 - at % 41 : at % 41)]);
      }
      geometry.detector.orientation = static_cast<Orientation>(orientation);
      const auto found = Integrator(Context("cpu"), geometry, shape, options)
                             .integrate({shape, flipped})
                             .intensity;
      for (std::size_t bin = 0; bin < found.size(); ++bin) {
        EXPECT_NEAR(found[bin], expected[bin], 0.01) << orientation << " " << to_string(split);
      }
    }
  }
}

TEST(IrregularDetectors, HaveTheirPixelsInPlace) {
  expect_at(centre_of(cornered("Jungfrau", "{}"), {512, 1024}, 256, 600), 258 * 0.075,
            604.5 * 0.075);
  expect_at(centre_of(cornered("Imxpad S70", R"({"orientation": 4})"), {120, 560}, 5, 559 - 81),
            5.5 * 0.13, 84.5 * 0.13);
  expect_at(centre_of(cornered("d5", "{}"), {960, 560}, 240, 3), 240.5 * 0.13 + 2 * 3.57,
            3.5 * 0.13);
  expect_at(centre_of(cornered("Pixirad-1", "{}"), {476, 512}, 3, 7),
            0.06 / std::sqrt(3) + 3 * 0.03 * std::sqrt(3), 8 * 0.06);
}

TEST(IrregularDetectors, HaveTheMasksThatPyfaiGives) {
  const auto masked = [](const char* name, std::optional<Shape> frame = {}) {
    const Detector detector = named_detector(name);
    const Shape shape = frame.value_or(*detector.shape);
    return std::ranges::count(detector.for_frames(shape).gaps(shape), 1);
  };
  EXPECT_EQ(masked("ImXPadS140"), 240 * 560 - 236 * 546);
  EXPECT_EQ(masked("Lambda 250k"), 516 * 516 - 512 * 512);
  EXPECT_EQ(masked("Lambda 250k", Shape{258, 258}), 258 * 258 - 256 * 256);
  EXPECT_EQ(masked("MAR 165", Shape{512, 512}), 56252);
  EXPECT_FALSE(named_detector("Lambda60k").dummy);
  EXPECT_REFUSED(named_detector("Aarhus"), "curved");
}

TEST(Binning, IsInferredOnlyWhereThereIsNoDoubt) {
  const auto pixel = [](const char* name, const char* config, Shape frame,
                        std::optional<Shape> binning = {}) {
    return cornered(name, config).detector.for_frames(frame, binning).pixel1 * 1e6;
  };
  const char* const plain = R"({"pixel1": 1e-4, "pixel2": 1e-4, "max_shape": [600, 400]})";
  const char* const halved = R"({"pixel1": 79e-6, "pixel2": 79e-6})";
  EXPECT_DOUBLE_EQ(pixel("RayonixSx165", "{}", {2048, 2048}), 79);
  EXPECT_DOUBLE_EQ(pixel("RayonixSx165", halved, {2048, 2048}), 79);
  EXPECT_DOUBLE_EQ(pixel("RayonixSx165", halved, {1024, 1024}), 158);
  EXPECT_DOUBLE_EQ(pixel("Perkin", halved, {2048, 2048}), 79);
  EXPECT_DOUBLE_EQ(pixel("Perkin", R"({"pixel1": 2e-4, "pixel2": 2e-4})", {1500, 900}), 200);
  EXPECT_DOUBLE_EQ(pixel("Eiger2_4M", "{}", {1081, 1034}), 150);
  EXPECT_DOUBLE_EQ(pixel("Eiger2_4M", R"({"binning": [2, 1]})", {1081, 2068}), 150);
  EXPECT_DOUBLE_EQ(pixel("Mar345", "{}", {2000, 2000}), 150);
  EXPECT_DOUBLE_EQ(pixel("Detector", plain, {300, 200}, Shape{2, 2}), 200);
  EXPECT_DOUBLE_EQ(pixel("Detector", plain, {300, 200}, Shape{1, 1}), 100);
  EXPECT_REFUSED(pixel("Detector", plain, {300, 200}), "give --binning 2 2");
  EXPECT_REFUSED(pixel("Eiger2_4M", "{}", {1081, 2068}), "give --binning 2 1");
  EXPECT_REFUSED(pixel("Pilatus1M", "{}", {619, 487}), "is 1043 x 981 pixels, but");
  EXPECT_REFUSED(pixel("Detector", plain, {300, 200}, Shape{3, 3}), "too many for a binning");
}

class Splines : public ::testing::Test {
 protected:
  Geometry with(const std::string& name, const std::string& text) {
    scratch.write("taper.spline", text);
    return cornered(name, R"({"splineFile": "C:\\gone\\taper.spline"})",
                    scratch.path() + "/a.poni");
  }

  const testing::Scratch scratch;
  const std::string sample = science::read_file(samples() / "taper.spline", 1 << 20);
};

// The sample displaces x by -1.5 + 0.05 x + 0.002 x y, and y by 0.75 - 0.025 y.
TEST_F(Splines, MovePixelsBinnedOrNot) {
  const auto expect_moved = [&](Shape shape, std::size_t row, std::size_t column, double y,
                                double x) {
    expect_at(centre_of(with("Detector", sample), shape, row, column), 0.12 * (0.975 * y + 0.75),
              0.1 * (1.05 * x - 1.5 + 0.002 * x * y));
  };
  expect_moved({36, 48}, 3, 40, 3.5, 40.5);
  expect_moved({36, 48}, 35, 13, 35.5, 13.5);
  expect_moved({35, 48}, 34, 13, 34.5, 13.5);
  expect_moved({18, 24}, 10, 7, 21, 15);
}

TEST_F(Splines, ChangeThePixelsSolidAnglesAndLeaveAFrelonsRimOut) {
  constexpr Shape shape{36, 48};
  std::vector<float> even;
  for (std::size_t row = 0; row < shape.rows; ++row) {
    even.insert(even.end(), shape.columns, 0.975F * (1.05F + 0.002F * (0.5F + float(row))));
  }
  const Geometry frelon = with("FReLoN", sample);
  Integrator integrator(Context("cpu"), frelon, shape, {.points = 9, .unit = Unit::r_mm});
  for (const float value : integrator.integrate({shape, even}).intensity)
    EXPECT_NEAR(value, 1, 1e-4);
  const auto gaps = frelon.detector.gaps(shape);
  EXPECT_EQ(std::vector(gaps.begin(), gaps.begin() + 2), (std::vector<std::uint8_t>{1, 0}));
}

TEST_F(Splines, ThatAreDamagedAreRefused) {
  const auto changed = [&](const std::string& from, const std::string& to) {
    return with("Detector", std::string(sample).replace(sample.find(from), from.size(), to));
  };
  EXPECT_REFUSED(with("Detector", sample.substr(0, sample.size() - 30)),
                 "Y-DISTORTION has 49 numbers");
  EXPECT_REFUSED(changed("Y-DIST", "Z-DIST"), "no line 'Y-DISTORTION'");
  EXPECT_REFUSED(changed("    10     9", "  9999     9"), "from 8 to 1000");
  EXPECT_REFUSED(changed("1.2000000E+01", "4.0000000E+01"), "do not rise");
  EXPECT_REFUSED(changed("2.5000000E+03", "2,5000000E+03"), "taper.spline: line 7: '2,5");
}

}  // namespace
}  // namespace surefoot::diffraction
