#include "layout.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "checks.hpp"
#include "common/numbers.hpp"
#include "marks.hpp"
#include "parallel.hpp"

namespace surefoot::diffraction {
namespace {

constexpr std::size_t most_bins = std::size_t{1} << 24;
constexpr std::size_t rows_in_a_task = 32;
constexpr double degree = half_turn / 180;

std::string interval_text(Interval range) {
  return science::shortest(range.low) + " to " + science::shortest(range.high);
}

void check_options(const Options& options) {
  if (options.points == 0) refuse("the number of points must be at least 1");
  if (options.points > most_bins || options.azimuth_points > most_bins / options.points) {
    refuse("too many bins: the limit is " + std::to_string(most_bins));
  }
  if (const auto range = options.radial_range;
      range && !(range->low < range->high && std::isfinite(range->high - range->low))) {
    refuse("the radial range " + interval_text(*range) + " must rise");
  }
  if (const auto range = options.azimuth_range;
      range &&
      !(std::abs(range->low) <= 360 && std::abs(range->high) <= 720 && range->high != range->low &&
        range->high - range->low <= 360 && range->high - range->low > -360)) {
    refuse("the azimuthal range " + interval_text(*range) +
           " must start within 360 degrees of 0, and span more than nothing and at most 360");
  }
  if (options.polarization && !(std::abs(*options.polarization) <= 1)) {
    refuse("the polarization factor " + science::shortest(*options.polarization) +
           " is not from -1 to 1");
  }
  if (options.dummy &&
      !(std::isfinite(static_cast<float>(options.dummy->value)) && options.dummy->tolerance >= 0)) {
    refuse("the dummy value must be finite, and its tolerance not negative");
  }
}

/// Returns `frame` if it fits everything else.
Shape checked_shape(Shape frame, const Options& options) {
  check_options(options);
  const auto compare = [&](const std::string& what, Shape other) {
    if (other == frame) return;
    refuse("the frames are " + to_string(frame) + " pixels, but " + what + " is " +
           to_string(other));
  };
  if (options.mask) compare("the mask", options.mask->shape());
  if (options.dark) compare("the dark", options.dark->shape());
  if (options.flat) compare("the flat", options.flat->shape());
  return frame;
}

/// In radians, and rising.
std::optional<Interval> chosen_sector(const Options& options) {
  if (!options.azimuth_range) return std::nullopt;
  const auto [low, high] = *options.azimuth_range;
  return Interval{low * degree, (high > low ? high : high + 360) * degree};
}

/// All but the axes.
Binning binning_rules(const Options& options) {
  Binning binning{.split = options.split, .exact = options.exact};
  // The azimuthal model needs each bin's pixels in the frame's order, which pairs would upset.
  binning.pairs = options.split != Split::no && options.error_model == ErrorModel::poisson;
  const auto sector = chosen_sector(options);
  if (options.azimuth_points > 0 || (sector && options.exact)) {
    binning.azimuth = Binning::Azimuth::splits;
  } else if (sector) {
    binning.azimuth = Binning::Azimuth::selects;
  }
  if (sector && (sector->low < -half_turn || sector->high > half_turn)) {
    binning.middle_chi = (sector->low + sector->high) / 2;
  }
  return binning;
}

std::optional<double> middle_if_needed(const Binning& binning) {
  if (binning.azimuth == Binning::Azimuth::ignored && binning.split != Split::full) return {};
  return binning.middle_chi;
}

std::vector<std::uint8_t> masked_pixels(const Detector& detector, const Options& options) {
  const Shape shape = detector.shape.value();
  auto masked =
      options.keep_marked ? std::vector<std::uint8_t>(shape.pixels()) : detector.gaps(shape);
  std::vector<float> line(shape.columns);
  for (std::size_t first = 0; options.mask && first < masked.size(); first += line.size()) {
    options.mask->view().to_floats(first, line);
    std::ranges::transform(line, std::span(masked).subspan(first), &masked[first],
                           [](float value, std::uint8_t gap) { return value != 0 || gap != 0; });
  }
  return masked;
}

std::size_t row_tasks(Shape shape) {
  return (shape.rows + rows_in_a_task - 1) / rows_in_a_task;
}

void include(Extent& all, const Extent& part) {
  all.radial = {std::min(all.radial.low, part.radial.low),
                std::max(all.radial.high, part.radial.high)};
  all.chi = {std::min(all.chi.low, part.chi.low), std::max(all.chi.high, part.chi.high)};
}

/// What the unmasked pixels cover.
Extent covered_extent(const Layout& layout, const Placement& placement, bool with_azimuth) {
  const Shape shape = layout.shape;
  const Split split = layout.binning.split;
  constexpr Extent nothing{{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
  Extent all = nothing;
  std::mutex mutex;
  for_each_task(row_tasks(shape), [&](std::size_t task) {
    RowFootprints pixels(placement, shape.columns, split);
    Extent part = nothing;
    const std::size_t first = task * rows_in_a_task;
    for (std::size_t row = first; row < std::min(first + rows_in_a_task, shape.rows); ++row) {
      pixels.go_to(row);
      const std::uint8_t* const masked = &layout.left_out[row * shape.columns];
      for (std::size_t column = 0; column < shape.columns; ++column) {
        if (masked[column] == 0) include(part, extent_of(pixels[column], split, with_azimuth));
      }
    }
    const std::scoped_lock lock(mutex);
    include(all, part);
  });
  all.radial.low = std::max(all.radial.low, 0.0);
  all.chi = {std::max(all.chi.low, -half_turn), std::min(all.chi.high, half_turn)};
  return all;
}

/// pyFAI raises the top edge by one part in 2^23, so that the outermost pixel falls inside.
BinAxis axis_over(Interval range, std::size_t bins) {
  constexpr double stretch = 1 + 0x1p-23;
  range.high = range.high > 0 ? range.high * stretch : range.high / stretch;
  if (!(range.high - range.low > 1e-200)) range.high = range.low + 0x1p-23;
  return {range, bins};
}

void find_response(Layout& layout, const Options& options) {
  const Shape shape = layout.shape;
  layout.response.resize(shape.pixels(), 1);
  if (options.dark) layout.dark.resize(shape.pixels());
  // A pixel that is marked in the dark or the flat cannot be corrected.
  const MarkRules rules{.keep_marked = options.keep_marked};
  const auto measured_in = [&](const std::optional<Frame>& frame) {
    return frame ? rules.for_frame(*frame) : MeasuredValues{};
  };
  const MeasuredValues measured_flat = measured_in(options.flat);
  const MeasuredValues measured_dark = measured_in(options.dark);
  for_each_task(shape.rows, [&](std::size_t row) {
    const std::size_t first = row * shape.columns;
    const auto response = std::span(layout.response).subspan(first, shape.columns);
    const auto dark =
        options.dark ? std::span(layout.dark).subspan(first, shape.columns) : std::span<float>();
    if (options.flat) options.flat->view().to_floats(first, response);
    if (options.dark) options.dark->view().to_floats(first, dark);
    for (std::size_t column = 0; options.flat && column < shape.columns; ++column) {
      if (!measured_flat.contains(response[column])) response[column] = 0;
    }
    if (options.solid_angle) layout.placement.apply_solid_angle(row, options.exact, response);
    if (options.polarization) {
      layout.placement.apply_polarization(row, *options.polarization, response);
    }
    for (std::size_t column = 0; column < shape.columns; ++column) {
      if (std::isnormal(response[column]) && response[column] > 0 &&
          (dark.empty() || measured_dark.contains(dark[column]))) {
        continue;
      }
      layout.left_out[first + column] = 1;
      response[column] = 1;
      if (!dark.empty()) dark[column] = 0;
    }
  });
}

}  // namespace

Layout::Layout(const Geometry& geometry, const Options& options)
    : shape(checked_shape(geometry.detector.shape.value(), options)),
      unit(options.unit),
      is_cake(options.azimuth_points > 0),
      correlates(options.correlations && !is_cake && options.split != Split::no),
      binning(binning_rules(options)),
      placement(geometry, unit, middle_if_needed(binning)),
      left_out(masked_pixels(geometry.detector, options)) {
  if (std::ranges::find(left_out, 0) == left_out.end()) {
    refuse("the mask leaves no pixel: those that are to count must be zero in it");
  }
  const auto sector = chosen_sector(options);
  const bool finds_sector = is_cake && !sector;
  Extent covered{{0, 1}, {-half_turn, half_turn}};
  if (finds_sector) {
    covered = covered_extent(*this, placement, true);
  } else if (!options.radial_range) {
    covered.radial = covered_extent(*this, Placement(geometry, unit, {}), false).radial;
  }
  binning.radial = axis_over(options.radial_range.value_or(covered.radial), options.points);
  binning.chi = axis_over(sector.value_or(covered.chi), is_cake ? options.azimuth_points : 1);
  find_response(*this, options);
}

Axes Layout::axes() const {
  return {unit, binning.radial.centres(),
          is_cake ? binning.chi.centres(1 / degree) : std::vector<double>()};
}

}  // namespace surefoot::diffraction
