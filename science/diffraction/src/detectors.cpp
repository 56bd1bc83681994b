// Fits a detector to the frames that it took: their binning, and the pixels that cannot be used.
#include "detectors.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "common/numbers.hpp"
#include "parallel.hpp"

namespace surefoot::diffraction {
namespace {

/// Beyond this, a frame that divides a detector evenly is more likely a part of it.
constexpr std::size_t largest_guessed_binning = 10;

bool has_outline(const Detector& detector, DetectorModel::Outline outline) {
  return detector.model && detector.model->outline == outline;
}

/// How many unbinned pixels make one of this size, or 0. Makers quote them to about 1%.
std::size_t whole_ratio(double pixel, double unbinned) {
  const double ratio = std::round(pixel / unbinned);
  const bool fits = ratio >= 1 && ratio <= 64 && std::abs(pixel / unbinned / ratio - 1) < 0.02;
  return fits ? static_cast<std::size_t>(ratio) : 0;
}

/// Whether the pixel sizes are those of its model at its binning, and not the user's own.
bool has_known_binning(const Detector& detector) {
  return detector.model &&
         detector.binning == Shape{whole_ratio(detector.pixel1, detector.model->pixel1),
                                   whole_ratio(detector.pixel2, detector.model->pixel2)};
}

Detector rebinned(Detector detector, Shape frame, Shape binning) {
  const auto ratio = [](std::size_t to, std::size_t from) {
    return static_cast<double>(to) / static_cast<double>(from);
  };
  detector.pixel1 *= ratio(binning.rows, detector.binning.rows);
  detector.pixel2 *= ratio(binning.columns, detector.binning.columns);
  detector.binning = binning;
  detector.shape = frame;
  return detector;
}

/// A spline's valid region is often a pixel off: 1025 rows for frames of 1024.
bool is_within_splines_rim(const Detector& detector, Shape frame) {
  const auto is_near = [](std::size_t a, std::size_t b) { return a <= b + 1 && b <= a + 1; };
  return detector.model && !detector.model->spline_file.empty() &&
         is_near(detector.shape->rows, frame.rows) &&
         is_near(detector.shape->columns, frame.columns);
}

std::optional<double> mar345_pixel(Shape frame) {
  constexpr std::size_t fine[] = {1800, 2400, 3000, 3450};
  constexpr std::size_t coarse[] = {1200, 1600, 2000, 2300};
  if (frame.rows != frame.columns) return std::nullopt;
  if (std::ranges::count(fine, frame.rows) > 0) return 100e-6;
  if (std::ranges::count(coarse, frame.rows) > 0) return 150e-6;
  return std::nullopt;
}

/// The binning that turns `whole` into `frame`, if there is a likely one.
std::optional<Shape> binning_between(Shape whole, Shape frame) {
  const Shape binning{whole.rows / frame.rows, whole.columns / frame.columns};
  const auto fits = [](std::size_t all, std::size_t by, std::size_t binned) {
    return by >= 1 && by <= largest_guessed_binning && all / by == binned;
  };
  if (fits(whole.rows, binning.rows, frame.rows) &&
      fits(whole.columns, binning.columns, frame.columns)) {
    return binning;
  }
  return std::nullopt;
}

std::vector<std::uint8_t> module_gaps(const Modules& modules, Shape frame) {
  std::vector<std::uint8_t> mask(frame.pixels());
  const auto [size, gap, dead_columns] = modules;
  if (shape_problem(size) || gap.rows > longest_side || gap.columns > longest_side ||
      dead_columns > size.columns) {
    refuse("the detector's modules are empty or too large");
  }
  const std::size_t first_dead = (size.columns - dead_columns) / 2;
  std::vector<std::uint8_t> across(frame.columns);
  for (std::size_t column = 0; column < frame.columns; ++column) {
    const std::size_t within = column % (size.columns + gap.columns);
    across[column] =
        within >= size.columns || (within >= first_dead && within < first_dead + dead_columns);
  }
  for (std::size_t row = 0; row < frame.rows; ++row) {
    std::uint8_t* const line = &mask[row * frame.columns];
    if (row % (size.rows + gap.rows) >= size.rows) {
      std::fill_n(line, frame.columns, 1);
    } else {
      std::ranges::copy(across, line);
    }
  }
  return mask;
}

/// A binned pixel is masked if any of its parts is.
std::vector<std::uint8_t> binned_mask(const std::vector<std::uint8_t>& mask, Shape frame,
                                      Shape binning) {
  std::vector<std::uint8_t> binned(frame.pixels());
  const std::size_t width = frame.columns * binning.columns;
  for (std::size_t at = 0; at < mask.size(); ++at) {
    if (mask[at] == 0) continue;
    binned[at / width / binning.rows * frame.columns + at % width / binning.columns] = 1;
  }
  return binned;
}

void mask_outside_disc(Shape frame, std::span<std::uint8_t> mask) {
  const double radius = std::floor(static_cast<double>(frame.rows) / 2);
  const double middle = std::floor(static_cast<double>(frame.columns) / 2);
  for (std::size_t row = 0; row < frame.rows; ++row) {
    const double down = static_cast<double>(row) + 0.5 - radius;
    for (std::size_t column = 0; column < frame.columns; ++column) {
      const double across = static_cast<double>(column) + 0.5 - middle;
      if (down * down + across * across > radius * radius) mask[row * frame.columns + column] = 1;
    }
  }
}

void mask_outside_spline(Detector detector, Shape frame, std::span<std::uint8_t> mask) {
  detector.shape = frame;
  const auto rows = static_cast<double>(detector.model->shape.rows);
  const auto columns = static_cast<double>(detector.model->shape.columns);
  share_tasks(frame.rows, [&](Tasks& tasks) {
    FacePixels pixels(detector);
    for (std::size_t row = 0; tasks.take(row);) {
      pixels.go_to(row);
      for (std::size_t column = 0; column < frame.columns; ++column) {
        const FacePoint at = pixels[column].centre;
        if (at.row < 0 || at.row > rows || at.column < 0 || at.column > columns) {
          mask[row * frame.columns + column] = 1;
        }
      }
    }
  });
}

void check_length(const char* what, double metres, double longest) {
  if (!(metres > 0 && metres <= longest)) {
    refuse(std::string(what) + " is " + science::shortest(metres) +
           ", but must be in metres, above 0 and at most " + science::shortest(longest));
  }
}

void check_binning(Shape binning) {
  if (binning.rows < 1 || binning.columns < 1 || binning.rows > 4096 || binning.columns > 4096) {
    refuse("the binning " + to_string(binning) + " is not from 1 to 4096");
  }
}

}  // namespace

Detector detector_of(std::string name, DetectorModel model) {
  return {.name = std::move(name),
          .pixel1 = model.pixel1,
          .pixel2 = model.pixel2,
          .shape = model.shape,
          .model = std::make_shared<const DetectorModel>(std::move(model))};
}

void set_calibrated_pixels(Detector& detector, double pixel1, double pixel2) {
  detector.pixel1 = pixel1;
  detector.pixel2 = pixel2;
  const DetectorModel& model = *detector.model;
  const Shape binning{whole_ratio(pixel1, model.pixel1), whole_ratio(pixel2, model.pixel2)};
  if (has_outline(detector, DetectorModel::Outline::mar345_plate) && pixel1 == 150e-6) {
    detector.shape = {2300, 2300};
  } else if (binning.pixels() > 0 && binning.rows <= model.shape.rows &&
             binning.columns <= model.shape.columns) {
    detector.binning = binning;
    detector.shape = {model.shape.rows / binning.rows, model.shape.columns / binning.columns};
  }
}

Detector Detector::for_frames(Shape frame, std::optional<Shape> further_binning) const {
  if (const auto problem = shape_problem(frame)) refuse(*problem);
  check_binning(binning);
  const std::string mismatch = "its detector, " + name + ", is " +
                               to_string(shape.value_or(frame)) + " pixels, but the frames are " +
                               to_string(frame);
  if (further_binning) {
    const Shape by = *further_binning;
    check_binning(by);
    if (shape &&
        (frame.rows * by.rows > shape->rows || frame.columns * by.columns > shape->columns)) {
      refuse(mismatch + ", too many for a binning of " + to_string(by));
    }
    return rebinned(*this, frame, {binning.rows * by.rows, binning.columns * by.columns});
  }
  if (!shape || shape == frame || is_within_splines_rim(*this, frame)) {
    return rebinned(*this, frame, binning);
  }

  if (const auto pixel = mar345_pixel(frame);
      pixel && has_outline(*this, DetectorModel::Outline::mar345_plate)) {
    Detector plate = rebinned(*this, frame, {1, 1});
    plate.pixel1 = plate.pixel2 = *pixel;
    return plate;
  }
  const bool is_known = has_known_binning(*this);
  const auto guess = binning_between(is_known ? model->shape : *shape, frame);
  if (guess && is_known && guess->rows == guess->columns) return rebinned(*this, frame, *guess);
  if (has_outline(*this, DetectorModel::Outline::any_window) && !(guess && is_known)) {
    return rebinned(*this, frame, binning);
  }
  const auto relative = binning_between(*shape, frame);
  if (!relative) {
    const bool may_be_part = frame.rows <= shape->rows && frame.columns <= shape->columns;
    refuse(mismatch +
           (may_be_part ? "; give --binning 1 1 if they are a window from its first pixel" : ""));
  }
  refuse(mismatch + "; give --binning " + std::to_string(relative->rows) + " " +
         std::to_string(relative->columns) +
         " if they are binned, or --binning 1 1 if their pixels are of the size that it gives");
}

std::vector<std::uint8_t> Detector::gaps(Shape frame) const {
  if (const auto problem = shape_problem(frame)) refuse(*problem);
  check_binning(binning);
  std::vector<std::uint8_t> mask(frame.pixels());
  if (modules || (model && model->mask != nullptr)) {
    const Shape unbinned{frame.rows * binning.rows, frame.columns * binning.columns};
    if (const auto problem = shape_problem(unbinned)) refuse("unbinned, " + *problem);
    mask = modules ? module_gaps(*modules, unbinned) : std::vector<std::uint8_t>(unbinned.pixels());
    if (model && model->mask != nullptr) model->mask(unbinned, mask);
    if (unbinned != frame) mask = binned_mask(mask, frame, binning);
  }
  using enum DetectorModel::Outline;
  if (has_outline(*this, disc) || has_outline(*this, mar345_plate)) mask_outside_disc(frame, mask);
  if (has_outline(*this, spline_region)) mask_outside_spline(*this, frame, mask);
  return mask;
}

void Geometry::check() const {
  check_length("pixel size 1", detector.pixel1, 1);
  check_length("pixel size 2", detector.pixel2, 1);
  check_length("the distance", distance, 1e4);
  if (wavelength) check_length("the wavelength", *wavelength, 1e-4);
  if (!(std::abs(poni1) <= 1e4 && std::abs(poni2) <= 1e4)) {
    refuse("Poni1 and Poni2 must be in metres, and within 10000");
  }
  if (!std::isfinite(rot1 + rot2 + rot3)) refuse("a rotation is not a finite number");
  if (const auto number = static_cast<int>(detector.orientation); number < 1 || number > 4) {
    refuse("the orientation is " + std::to_string(number) + ", not 1, 2, 3 or 4");
  }
  if (const auto problem = detector.shape ? shape_problem(*detector.shape) : std::nullopt) {
    refuse("the detector's shape is impossible: " + *problem);
  }
}

}  // namespace surefoot::diffraction
