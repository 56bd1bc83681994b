#include "figure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/picture.hpp"
#include "destination.hpp"

namespace surefoot::diffraction::cli {
namespace {

constexpr std::size_t most_curves = 6;

std::string radial_label(Unit unit, bool in_ascii) {
  constexpr const char* ascii[] = {"q (1/nm)", "q (1/A)", "2 theta (deg)", "2 theta (rad)",
                                   "r (mm)"};
  constexpr const char* typeset[] = {"q (nm⁻¹)", "q (Å⁻¹)", "2θ (°)", "2θ (rad)", "r (mm)"};
  return (in_ascii ? ascii : typeset)[static_cast<std::size_t>(unit)];
}

/// Whether the values span more than a linear scale can show, and none is negative.
class Contrast {
 public:
  void include(const std::vector<double>& values) {
    for (const double value : values) {
      if (value != 0) least_ = std::fmin(least_, value);
      most_ = std::fmax(most_, value);
    }
  }
  [[nodiscard]] bool wants_logarithm() const { return least_ > 0 && most_ > 100 * least_; }

 private:
  double least_ = INFINITY;
  double most_ = -INFINITY;
};

science::ColourMap::Axis picture_axis(std::string label, const std::vector<double>& centres) {
  const double half_bin = centres.size() > 1 ? (centres[1] - centres[0]) / 2 : 0.5;
  return {std::move(label), centres.front() - half_bin, centres.back() + half_bin};
}

}  // namespace

Figure::Figure(const Request& request, const Series& series) : request_(request), series_(series) {
  const bool is_cake = request.azimuth_points.has_value();
  const std::string extension = extension_of(*request.plot);
  if (extension != ".svg" && !(is_cake && extension == ".png")) {
    science::reject_file(*request.plot, is_cake ? "name a .svg or .png file for the cake"
                                                : "a pattern is drawn as SVG: name a .svg file");
  }
}

std::string Figure::label_of(std::size_t frame) const {
  const Origin origin = series_.origin(frame);
  const std::string name = origin.file.substr(0, origin.file.rfind("::"));
  return std::filesystem::path(name).filename().native() +
         (origin.frames_in_file > 1 ? " [" + std::to_string(origin.index) + "]" : "");
}

void Figure::add(std::size_t frame, const Axes& axes, const Pattern& pattern) {
  ++added_;
  if (!axes.azimuth.empty()) {
    cake_sums_.resize(axes.bins());
    cake_counts_.resize(axes.bins());
    for (std::size_t bin = 0; bin < axes.bins(); ++bin) {
      cake_sums_[bin] += double{pattern.intensity[bin]} * pattern.count[bin];
      cake_counts_[bin] += pattern.count[bin];
    }
    return;
  }
  if (frame < next_drawn_) return;
  science::PlotSeries curve{.label = label_of(frame), .x = axes.radial, .y = {}};
  for (std::size_t bin = 0; bin < axes.bins(); ++bin) {
    curve.y.push_back(pattern.count[bin] > 0 ? pattern.intensity[bin] : NAN);
  }
  curves_.push_back(std::move(curve));
  next_drawn_ = curves_.size() * (series_.size() - 1) / (most_curves - 1);
}

std::string Figure::patterns_as_svg(const Axes& axes) const {
  Contrast contrast;
  for (const auto& curve : curves_) contrast.include(curve.y);
  science::PlotPanel panel{{"Intensity", contrast.wants_logarithm()}, curves_};
  const std::string title = series_.size() == 1 ? std::exchange(panel.series[0].label, "")
                                                : std::to_string(curves_.size()) + " of " +
                                                      std::to_string(series_.size()) + " frames";
  return science::to_svg({title, {radial_label(axes.unit, false)}, {panel}});
}

std::string Figure::cake_as_png(const Axes& axes) const {
  science::ColourMap map{
      .rows = axes.azimuth.size(),
      .columns = axes.radial.size(),
      .values = cake_sums_,
      .title = series_.size() == 1 ? label_of(0) : "Mean of " + std::to_string(added_) + " frames",
      .across = picture_axis(radial_label(axes.unit, true), axes.radial),
      .down = picture_axis("chi (deg)", axes.azimuth)};
  for (std::size_t bin = 0; bin < axes.bins(); ++bin) {
    map.values[bin] = cake_counts_[bin] > 0 ? cake_sums_[bin] / cake_counts_[bin] : NAN;
  }
  Contrast contrast;
  contrast.include(map.values);
  map.decades = contrast.wants_logarithm() ? 6 : 0;
  return science::to_png(map);
}

void Figure::write(const Axes& axes) const {
  if (added_ == 0) return;
  const bool is_cake = !axes.azimuth.empty();
  std::string picture = is_cake ? cake_as_png(axes) : patterns_as_svg(axes);
  if (is_cake && extension_of(*request_.plot) == ".svg") picture = science::png_in_svg(picture);
  science::write_file(*request_.plot, picture, science::Overwrite{request_.force});
}

}  // namespace surefoot::diffraction::cli
