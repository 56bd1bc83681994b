#include "placement.hpp"

#include <cmath>

#include "checks.hpp"
#include "detectors.hpp"

namespace surefoot::diffraction {
namespace {

/// What turns sin(theta), radians or metres into the unit.
double radial_scale(Unit unit, std::optional<double> wavelength) {
  if (unit == Unit::two_theta_deg) return 180 / half_turn;
  if (unit == Unit::two_theta_rad) return 1;
  if (unit == Unit::r_mm) return 1e3;
  if (!wavelength) refuse("the unit " + to_string(unit) + " needs a wavelength");
  return 4 * half_turn / *wavelength * (unit == Unit::q_nm ? 1e-9 : 1e-10);
}

void turn(double& from, double& towards, double angle) {
  const double turned = from * std::cos(angle) - towards * std::sin(angle);
  towards = from * std::sin(angle) + towards * std::cos(angle);
  from = turned;
}

}  // namespace

Placement::Placement(const Geometry& geometry, Unit unit, std::optional<double> middle_chi)
    : detector_(geometry.detector),
      distance_(geometry.distance),
      unit_(unit),
      radial_scale_(radial_scale(unit, geometry.wavelength)),
      middle_chi_(middle_chi) {
  const Detector& detector = geometry.detector;
  const Shape shape = detector.shape.value();
  // FacePixels flips the others.
  const bool is_regular = grid_of(detector) == nullptr;
  const bool flip_rows = is_regular && flips_rows(detector.orientation);
  const bool flip_columns = is_regular && flips_columns(detector.orientation);
  const auto in_the_laboratory = [&](Point point) {
    turn(point[1], point[2], -geometry.rot1);
    turn(point[2], point[0], -geometry.rot2);
    turn(point[0], point[1], geometry.rot3);
    return point;
  };
  const double height = static_cast<double>(shape.rows) * detector.pixel1;
  const double width = static_cast<double>(shape.columns) * detector.pixel2;
  first_corner_ = in_the_laboratory({(flip_rows ? height : 0) - geometry.poni1,
                                     (flip_columns ? width : 0) - geometry.poni2, distance_});
  row_step_ = in_the_laboratory({flip_rows ? -detector.pixel1 : detector.pixel1, 0, 0});
  column_step_ = in_the_laboratory({0, flip_columns ? -detector.pixel2 : detector.pixel2, 0});
}

inline Placement::Point Placement::point_at(double row, double column) const {
  return {first_corner_[0] + row * row_step_[0] + column * column_step_[0],
          first_corner_[1] + row * row_step_[1] + column * column_step_[1],
          first_corner_[2] + row * row_step_[2] + column * column_step_[2]};
}

inline Placement::Point Placement::point_at(FacePoint point) const {
  return point_at(point.row / static_cast<double>(detector_.binning.rows),
                  point.column / static_cast<double>(detector_.binning.columns));
}

inline double Placement::azimuth_of(const Point& point) const {
  const double chi = std::atan2(point[0], point[1]);
  if (std::abs(chi - *middle_chi_) <= half_turn) return chi;
  return *middle_chi_ + std::remainder(chi - *middle_chi_, whole_turn);
}

inline double Placement::radial_of(const Point& point) const {
  const auto [up, side, along] = point;
  const double off_axis_squared = up * up + side * side;
  if (unit_ == Unit::r_mm) return std::sqrt(off_axis_squared);
  if (unit_ == Unit::two_theta_deg || unit_ == Unit::two_theta_rad) {
    return std::atan2(std::sqrt(off_axis_squared), along);
  }
  // sin^2(theta) = (1 - along / path) / 2, written so that nothing cancels near the beam.
  const double path = std::sqrt(off_axis_squared + along * along);
  return std::sqrt(along > 0 ? off_axis_squared / (2 * path * (path + along))
                             : (path - along) / (2 * path));
}

void Placement::place(double row, double first_column, std::span<Polar> points) const {
  double column = first_column;
  for (Polar& polar : points) polar.radial = radial_scale_ * radial_of(point_at(row, column++));
  if (!middle_chi_) return;
  // An arctangent is most of a cake's set-up. So most azimuths are a small turn from an earlier
  // one, for which a short series is exact to rounding. The seam is left to the arctangent.
  constexpr double largest_tangent = 1.0 / 32;
  Point anchor{};
  double anchor_chi = 0;
  column = first_column;
  for (Polar& polar : points) {
    const Point point = point_at(row, column++);
    const double t = (point[0] * anchor[1] - point[1] * anchor[0]) /
                     std::max(point[0] * anchor[0] + point[1] * anchor[1], 0.0);
    const double s = t * t;
    polar.chi =
        anchor_chi + t * (1 - s * (1.0 / 3 - s * (1.0 / 5 - s * (1.0 / 7 - s * (1.0 / 9)))));
    if (std::abs(t) < largest_tangent && std::abs(polar.chi - *middle_chi_) < half_turn - 1e-9) {
      continue;
    }
    anchor = point;
    polar.chi = anchor_chi = azimuth_of(point);
  }
}

Polar Placement::place(FacePoint point) const {
  const Point placed = point_at(point);
  return {radial_scale_ * radial_of(placed), middle_chi_ ? azimuth_of(placed) : 0};
}

template <typename Action>
void Placement::for_each_pixel(std::size_t row, bool exact, std::span<float> values,
                               const Action& action) const {
  const PixelGrid* const grid = grid_of(detector_);
  if (grid == nullptr) {
    double column = 0.5;
    for (float& value : values)
      action(value, point_at(static_cast<double>(row) + 0.5, column++), 1);
    return;
  }
  FacePixels pixels(detector_);
  pixels.go_to(row);
  const auto regular_area = static_cast<double>(detector_.binning.pixels());
  for (std::size_t column = 0; column < values.size(); ++column) {
    const auto [centre, corners] = pixels[column];
    const auto& [a, b, c, d] = corners;
    // pyFAI takes height times width, without the shear.
    const double upright =
        (b.row - a.row + c.row - d.row) * (d.column - a.column + c.column - b.column);
    const double shear =
        (d.row - a.row + c.row - b.row) * (b.column - a.column + c.column - d.column);
    const double area = (upright - (exact ? shear : 0)) / 4 / regular_area;
    action(values[column], point_at(centre), exact || grid->areas_count() ? area : 1);
  }
}

void Placement::apply_solid_angle(std::size_t row, bool exact, std::span<float> values) const {
  for_each_pixel(row, exact, values, [&](float& value, const Point& centre, double area) {
    const auto [up, side, along] = centre;
    const double cosine = distance_ / std::sqrt(up * up + side * side + along * along);
    value = static_cast<float>(value * cosine * cosine * cosine * area);
  });
}

void Placement::apply_polarization(std::size_t row, double factor, std::span<float> values) const {
  for_each_pixel(row, false, values, [&](float& value, const Point& centre, double /*area*/) {
    const auto [up, side, along] = centre;
    // (1 + cos^2(2 theta) - factor cos(2 chi) sin^2(2 theta)) / 2, without the angles.
    const double path_squared = up * up + side * side + along * along;
    const double varying = (along * along - factor * (side * side - up * up)) / path_squared;
    value = static_cast<float>(value * (1 + varying) / 2);
  });
}

RowFootprints::RowFootprints(const Placement& placement, std::size_t columns, Split split)
    : placement_(placement),
      split_(split),
      is_mirrored_(flips_rows(placement.detector().orientation) !=
                   flips_columns(placement.detector().orientation)),
      centres_(columns),
      above_(columns + 1),
      below_(columns + 1) {
  if (grid_of(placement.detector()) == nullptr) return;
  irregular_.emplace(placement.detector());
  footprints_.resize(columns);
}

void RowFootprints::go_to(std::size_t row) {
  if (irregular_) {
    irregular_->go_to(row);
    for (std::size_t column = 0; column < footprints_.size(); ++column) {
      const auto [centre, corners] = (*irregular_)[column];
      footprints_[column].centre = placement_.place(centre);
      for (std::size_t at = 0; at < 4 && split_ != Split::no; ++at) {
        footprints_[column].corners[at] = placement_.place(corners[at]);
      }
    }
    return;
  }
  const auto top = static_cast<double>(row);
  if (split_ != Split::full) placement_.place(top + 0.5, 0.5, centres_);
  if (split_ == Split::no) return;
  if (next_row_ == row) {
    above_.swap(below_);
  } else {
    placement_.place(top, 0, above_);
  }
  placement_.place(top + 1, 0, below_);
  next_row_ = row + 1;
}

}  // namespace surefoot::diffraction
