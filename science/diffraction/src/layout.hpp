#pragma once

#include <cstdint>
#include <vector>

#include "splitting.hpp"

namespace surefoot::diffraction {

/// All that an integration needs to know about the pixels, apart from their values.
struct Layout {
  /// Checks the options, and finds the ranges that they leave open. The detector must have the
  /// frames' shape.
  Layout(const Geometry& geometry, const Options& options);

  [[nodiscard]] Axes axes() const;

  Shape shape;
  Unit unit;
  bool is_cake;
  bool correlates;  ///< Whether the correlations between bins are wanted.
  Binning binning;
  Placement placement;
  /// Not zero for pixels that are masked, or whose flat or dark is unusable.
  std::vector<std::uint8_t> left_out;
  /// What each pixel would count in an even field: flat, solid angle and polarisation. Finite.
  std::vector<float> response;
  std::vector<float> dark;  ///< Empty, or finite.
};

}  // namespace surefoot::diffraction
