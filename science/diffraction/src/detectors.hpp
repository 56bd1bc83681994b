#pragma once

#include <memory>
#include <string>

#include "pixel_grid.hpp"
#include "surefoot/diffraction/geometry.hpp"

namespace surefoot::diffraction {

/// What is known of a kind of detector, unbinned.
struct DetectorModel {
  enum class Outline {
    rectangle,
    any_window,  ///< A rectangle with no gaps, of which a frame may be any part.
    disc,
    mar345_plate,  ///< A disc, scanned at a size that tells the pixels' size.
    spline_region  ///< The pixels that the spline leaves inside its valid region.
  };

  double pixel1 = 0;
  double pixel2 = 0;
  Shape shape = {};
  Outline outline = Outline::rectangle;
  /// Sets the pixels that are unusable, beyond the gaps between modules.
  void (*mask)(Shape shape, std::span<std::uint8_t> pixels) = nullptr;
  std::shared_ptr<const PixelGrid> grid = {};  ///< Null for a regular one.
  std::string spline_file = {};
};

[[nodiscard]] Detector detector_of(std::string name, DetectorModel model);

[[nodiscard]] inline const PixelGrid* grid_of(const Detector& detector) {
  return detector.model ? detector.model->grid.get() : nullptr;
}

/// Gives it the pixel sizes with which it was calibrated, and the binning that they imply.
void set_calibrated_pixels(Detector& detector, double pixel1, double pixel2);

[[nodiscard]] inline bool flips_rows(Orientation orientation) {
  return orientation == Orientation::both_flipped || orientation == Orientation::rows_flipped;
}

[[nodiscard]] inline bool flips_columns(Orientation orientation) {
  return orientation == Orientation::both_flipped || orientation == Orientation::columns_flipped;
}

}  // namespace surefoot::diffraction
