#pragma once

#include <cmath>
#include <filesystem>
#include <numbers>
#include <numeric>
#include <random>
#include <surefoot/diffraction.hpp>

#include "unit/api/support.hpp"

namespace surefoot::diffraction {

inline constexpr double pi = std::numbers::pi;

inline std::filesystem::path samples() {
  const char* moved = std::getenv("SUREFOOT_TEST_SAMPLES");
  return moved != nullptr ? moved : SAMPLES;
}

/// An untilted detector with the beam inside a pixel, so that the tests' own formulas stay short.
inline Geometry facing(Shape shape) {
  return {.detector = {.pixel1 = 1e-4, .pixel2 = 1.3e-4},
          .distance = 0.02,
          .poni1 = (0.4 * static_cast<double>(shape.rows) + 0.27) * 1e-4,
          .poni2 = (0.6 * static_cast<double>(shape.columns) + 0.13) * 1.3e-4,
          .wavelength = 1e-10};
}

/// Where a point of that detector lies. Its radius is in millimetres, and its azimuth in degrees.
struct Spot {
  Spot(const Geometry& geometry, double row, double column)
      : up(row * geometry.detector.pixel1 - geometry.poni1),
        side(column * geometry.detector.pixel2 - geometry.poni2),
        radius(1e3 * std::hypot(up, side)),
        two_theta(std::atan(1e-3 * radius / geometry.distance)),
        chi(std::atan2(up, side) * 180 / pi) {}

  double up;
  double side;
  double radius;
  double two_theta;
  double chi;
};

template <typename T>
std::vector<T> random_pixels(Shape shape, double low, double high, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> values(low, high);
  std::vector<T> pixels(shape.pixels());
  for (T& pixel : pixels) pixel = static_cast<T>(values(random));
  return pixels;
}

inline double total(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace surefoot::diffraction
