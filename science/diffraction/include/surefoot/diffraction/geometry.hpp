#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "surefoot/diffraction/frame.hpp"

namespace surefoot::diffraction {

/// Where a frame's first pixel lies, with the numbers that PONI files use.
enum class Orientation { both_flipped = 1, rows_flipped = 2, unflipped = 3, columns_flipped = 4 };

/// How a detector is tiled, in pixels.
struct Modules {
  Shape size;
  Shape gap;
  std::size_t dead_columns = 0;  ///< In the middle of each module, between two CdTe sensors.
};

struct DetectorModel;

/// A flat detector. Axis 1 counts rows, and axis 2 columns.
struct Detector {
  std::string name = "Detector";
  double pixel1 = 0;  ///< Metres.
  double pixel2 = 0;
  std::optional<Shape> shape = {};  ///< Without it, frames of any shape fit.
  Orientation orientation = Orientation::unflipped;
  std::optional<Modules> modules = {};
  /// In frames of an unsigned type a negative value wraps around, as the detector stores it.
  std::optional<Dummy> dummy = {};
  /// How many of the sensor's pixels make one of a frame. `modules` counts the sensor's.
  Shape binning = {1, 1};
  /// What a name or a spline tells, such as where irregular pixels lie. Null for a plain grid.
  std::shared_ptr<const DetectorModel> model = {};

  /// This detector as it took frames of that shape. `further_binning` is how many of its present
  /// pixels make one of theirs. Without it, that is inferred, and a doubtful case is refused.
  [[nodiscard]] Detector for_frames(Shape frame, std::optional<Shape> further_binning = {}) const;
  /// For each pixel of a frame: 1 if it lies in a gap or is unusable by design, else 0.
  [[nodiscard]] std::vector<std::uint8_t> gaps(Shape frame) const;
};

/// Any flat detector that pyFAI names, unbinned. Case, blanks, '_' and '-' do not matter.
[[nodiscard]] Detector named_detector(std::string_view name);
[[nodiscard]] std::vector<std::string> detector_names();

/// The detector that a Fit2D distortion spline describes. The limits are 4 MiB and 1000 knots a
/// side.
[[nodiscard]] Detector read_spline(const std::string& path);

/// pyFAI's geometry, in metres and radians. The PONI is the point of normal incidence.
struct Geometry {
  Detector detector;
  double distance = 0;  ///< From the sample to the PONI.
  double poni1 = 0;
  double poni2 = 0;
  double rot1 = 0;
  double rot2 = 0;
  double rot3 = 0;
  std::optional<double> wavelength = {};

  /// Throws if a value is impossible.
  void check() const;
};

inline constexpr std::size_t largest_poni_file = std::size_t{1} << 20;

/// Reads versions 1 to 2.1, and 3 with parallax off.
[[nodiscard]] Geometry read_poni(const std::string& path);
/// `source` stands for the file in errors, and a spline is sought beside it.
[[nodiscard]] Geometry parse_poni(std::string_view text, const std::string& source = "PONI");

}  // namespace surefoot::diffraction
