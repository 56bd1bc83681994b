// Where the pixels of a detector lie, if they are not a regular grid.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "surefoot/diffraction/geometry.hpp"

namespace surefoot::diffraction {

/// On the detector's face, in units of its unbinned pixels.
struct FacePoint {
  double row = 0;
  double column = 0;
};

class PixelGrid {
 public:
  virtual ~PixelGrid() = default;

  /// Gives where the points (row, columns[i]) of a regular grid truly lie. Rows of pixels need not
  /// adjoin, so `pixel_row` says whose point it is.
  virtual void locate(std::size_t pixel_row, double row, std::span<const double> columns,
                      std::span<FacePoint> points) const = 0;

  /// Whether pyFAI's solid angles include the pixels' areas, rather than leave them to the flat.
  [[nodiscard]] virtual bool areas_count() const { return false; }
};

/// Chips side by side, whose pixels at each joint are `widening` times as wide. `row_gap` pixels of
/// nothing follow each row of chips instead, if it is not 0.
[[nodiscard]] std::shared_ptr<const PixelGrid> chip_grid(Shape detector, Shape chip,
                                                         double widening, double row_gap = 0);

/// Hexagons, each taken as the rectangle with the same centre and area.
[[nodiscard]] std::shared_ptr<const PixelGrid> hexagonal_grid();

/// The corners of a pixel, in order around it, and its centre.
struct FacePixel {
  FacePoint centre;
  std::array<FacePoint, 4> corners;
};

/// One row of a frame after another, with the detector's binning and orientation.
class FacePixels {
 public:
  /// The detector must have a grid, and the frames' shape.
  explicit FacePixels(const Detector& detector);

  void go_to(std::size_t row);
  [[nodiscard]] FacePixel operator[](std::size_t column) const;

 private:
  const Detector& detector_;
  std::vector<double> edge_columns_;
  std::vector<double> centre_columns_;
  std::vector<FacePoint> above_;
  std::vector<FacePoint> centres_;
  std::vector<FacePoint> below_;
};

}  // namespace surefoot::diffraction
