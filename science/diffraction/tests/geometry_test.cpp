#include <algorithm>
#include <surefoot/diffraction.hpp>

#include "unit/api/support.hpp"

namespace surefoot::diffraction {
namespace {

const std::string placement =
    "Distance: 0.1\nPoni1: 0.02\nPoni2: 0.03\nRot1: 0.4\nRot2: 0.5\nRot3: 0.6\n";

Geometry with_detector(const std::string& name, const std::string& config) {
  return parse_poni(placement + "Detector: " + name + "\nDetector_config: " + config, "a.poni");
}

TEST(Poni, VersionOneNeedsNoVersionAndTheLastCalibrationWins) {
  const Geometry geometry =
      parse_poni("\xEF\xBB\xBFPixelSize1: 1e-4\r\npixelsize2 : 2e-4\r\n" + placement +
                 "SplineFile: None\r# Distance: 9\n\n DISTANCE:\t0.25 # again\n");
  EXPECT_EQ(geometry.detector.pixel1, 1e-4);
  EXPECT_EQ(geometry.detector.pixel2, 2e-4);
  EXPECT_EQ(geometry.distance, 0.25);
  EXPECT_EQ(geometry.rot3, 0.6);
  EXPECT_FALSE(geometry.wavelength);
  EXPECT_FALSE(geometry.detector.shape);
}

TEST(Poni, MayBeSavedAsUtf16) {
  std::string wide = "\xFF\xFE";
  for (const char letter : placement + "Detector: Maxipix\r\nRot1: ") wide += {letter, '\0'};
  EXPECT_EQ(parse_poni(wide + std::string("\x12\x22"
                                          "1\0",
                                          4))
                .rot1,
            -1);  // A typeset minus.
}

TEST(Poni, ANameBringsShapePixelsAndDummy) {
  const Detector detector = with_detector("Eiger2CdTe_4M", R"({"orientation": 2})").detector;
  EXPECT_EQ(detector.shape, (Shape{2162, 2068}));
  EXPECT_EQ(detector.pixel2, 75e-6);
  EXPECT_EQ(detector.orientation, Orientation::rows_flipped);
  EXPECT_EQ(detector.dummy->value, -2);
  EXPECT_EQ(with_detector("Perkin", R"({"pixel1": 2e-4, "pixel2": 2e-4})").detector.pixel1, 2e-4);
}

TEST(Poni, RefusalsNameTheFileAndTheCause) {
  EXPECT_REFUSED(with_detector("FReLoN", R"({"splineFile": "frelon.spline"})"),
                 "a.poni: the distortion spline 'frelon.spline'");
  EXPECT_REFUSED(parse_poni(placement + "SplineFile: old.spline"), "spline 'old.spline'");
  EXPECT_REFUSED(with_detector("Pilatus6M", R"({"x_offset_file": "x.cbf"})"), "'x.cbf'");
  EXPECT_REFUSED(with_detector("Pilatos1M", "{}"), "did you mean Pilatus1M");
  EXPECT_REFUSED(with_detector("Pinhole", R"({"pixel1": 1e-4, "pixel2": 1e-4})"),
                 "unknown detector");
  EXPECT_REFUSED(with_detector("Detector", "{}"), "lacks the pixel sizes");
  EXPECT_REFUSED(with_detector("Detector", R"({"pixel1": 172, "pixel2": 172})"), "in metres");
  EXPECT_REFUSED(with_detector("Maxipix", R"({"orientation": 7})"), "orientation");
  EXPECT_REFUSED(with_detector("Maxipix", R"({"max_shape": [1, 99999999]})"), "too large");
  EXPECT_REFUSED(with_detector("Maxipix", std::string(200'000, '[')), "not a JSON object");
  EXPECT_REFUSED(with_detector("Maxipix", "{}\nWavelength: 1.54"), "the wavelength is 1.54");
  EXPECT_REFUSED(with_detector("Maxipix", "{}\r\nRot1: 0,5"), "line 9: Rot1 is '0,5'");
  EXPECT_REFUSED(with_detector("Maxipix", "{}\nParallax: True"), "parallax");
  EXPECT_REFUSED(with_detector("Maxipix", "{}\nponi_version: 4"), "version 4");
  EXPECT_REFUSED(parse_poni(placement.substr(0, 50)), "no line 'Rot2: ...'");
}

TEST(Detectors, HaveTheGapsThatPyfaiMasks) {
  const auto masked = [](const char* name) {
    const Detector detector = named_detector(name);
    return std::ranges::count(detector.gaps(*detector.shape), 1);
  };
  EXPECT_EQ(masked("pilatus_300k_cdte"), 18313);
  EXPECT_EQ(masked("Eiger2 CdTe 1M-W"), 8192);
  EXPECT_EQ(masked("Pilatus4_260k_CdTe"), 10770);
  EXPECT_EQ(masked("Maxipix 1x1"), 0);
  EXPECT_EQ(named_detector("Pilatus6M").shape, (Shape{2527, 2463}));
  EXPECT_EQ(named_detector("Eiger16M").shape, (Shape{4371, 4150}));
  for (const std::string& name : detector_names()) EXPECT_EQ(named_detector(name).name, name);
}

}  // namespace
}  // namespace surefoot::diffraction
