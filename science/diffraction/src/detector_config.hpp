#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "surefoot/diffraction/geometry.hpp"

namespace surefoot::diffraction {

/// What a PONI file says about its detector, beside the name.
struct DetectorConfig {
  std::optional<double> pixel1;
  std::optional<double> pixel2;
  std::optional<Shape> shape;
  std::optional<Shape> module_size;
  std::optional<Shape> binning;
  std::optional<std::string> spline_file;
  Orientation orientation = Orientation::unflipped;
};

/// Reads the JSON of a Detector_config line. It refuses files of pixel positions.
[[nodiscard]] DetectorConfig parse_detector_config(std::string_view json);

}  // namespace surefoot::diffraction
