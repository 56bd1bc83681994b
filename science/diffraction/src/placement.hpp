// Where a detector's pixels lie, as seen from the sample.
#pragma once

#include <array>
#include <cstddef>
#include <numbers>
#include <vector>

#include "pixel_grid.hpp"
#include "surefoot/diffraction/integrator.hpp"

namespace surefoot::diffraction {

inline constexpr double half_turn = std::numbers::pi;
inline constexpr double whole_turn = 2 * half_turn;

/// A radial position in the chosen unit, and an azimuth in radians.
struct Polar {
  double radial = 0;
  double chi = 0;
};

/// A pixel's centre, and its corners in order around it.
struct Footprint {
  Polar centre;
  std::array<Polar, 4> corners;
};

class Placement {
 public:
  /// The detector must have the frames' shape. Azimuths lie within half a turn of `middle_chi`.
  /// Without it they are not computed.
  Placement(const Geometry& geometry, Unit unit, std::optional<double> middle_chi);

  /// For a regular grid: places the points (row, first_column), (row, first_column + 1) and so on,
  /// where pixel (i, j) has its first corner at (i, j) and its centre at (i + 0.5, j + 0.5).
  void place(double row, double first_column, std::span<Polar> points) const;

  /// For any other grid.
  [[nodiscard]] Polar place(FacePoint point) const;
  [[nodiscard]] const Detector& detector() const { return detector_; }

  /// Multiplies the values of a row's pixels by their solid angles, relative to the PONI's.
  void apply_solid_angle(std::size_t row, bool exact, std::span<float> values) const;
  void apply_polarization(std::size_t row, double factor, std::span<float> values) const;

 private:
  /// In metres: up, sideways and along the beam.
  using Point = std::array<double, 3>;

  [[nodiscard]] Point point_at(double row, double column) const;
  [[nodiscard]] Point point_at(FacePoint point) const;
  [[nodiscard]] double radial_of(const Point& point) const;
  [[nodiscard]] double azimuth_of(const Point& point) const;
  /// Calls `action(value, centre, area)` for each pixel of a row. A regular pixel's area is 1.
  template <typename Action>
  void for_each_pixel(std::size_t row, bool exact, std::span<float> values,
                      const Action& action) const;

  Detector detector_;
  Point first_corner_;
  Point row_step_;
  Point column_step_;
  double distance_;
  Unit unit_;
  double radial_scale_;
  std::optional<double> middle_chi_;
};

/// The footprints of one row at a time, with only the parts that `split` needs. Going down row by
/// row, each corner is placed once.
class RowFootprints {
 public:
  RowFootprints(const Placement& placement, std::size_t columns, Split split);

  void go_to(std::size_t row);
  [[nodiscard]] Footprint operator[](std::size_t column) const {
    if (irregular_) return footprints_[column];
    // Corners keep one sense of rotation on the detector, however the frame is flipped.
    const std::size_t left = column + (is_mirrored_ ? 1 : 0);
    const std::size_t right = column + (is_mirrored_ ? 0 : 1);
    return {centres_[column], {above_[left], below_[left], below_[right], above_[right]}};
  }

 private:
  const Placement& placement_;
  Split split_;
  std::optional<std::size_t> next_row_;
  bool is_mirrored_;
  std::optional<FacePixels> irregular_;
  std::vector<Footprint> footprints_;  // Of irregular pixels.
  std::vector<Polar> centres_;
  std::vector<Polar> above_;
  std::vector<Polar> below_;
};

}  // namespace surefoot::diffraction
