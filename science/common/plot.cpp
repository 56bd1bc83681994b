#include "common/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "common/error.hpp"
#include "common/numbers.hpp"
#include "surefoot/log.hpp"

namespace surefoot::science {
namespace {

constexpr double plot_width = 800;
constexpr double plot_left = 84;
constexpr double plot_right = plot_width - 28;
constexpr double plot_top = 62;
constexpr double plot_panel_height = 380;
constexpr double plot_panel_gap = 18;
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
constexpr std::array plot_colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

std::string svg_number(double pixels) {
  return rounded(std::round(pixels * 10) / 10);
}

std::string svg_point(double x, double y) {
  return svg_number(x) + " " + svg_number(y);
}

std::string svg_text(double x, double y, std::string_view text, const std::string& attributes) {
  return "<text x='" + svg_number(x) + "' y='" + svg_number(y) + "' " + attributes + ">" +
         xml_escaped(text) + "</text>\n";
}

std::string svg_path(const std::string& steps, const std::string& colour,
                     const std::string& attributes = {}) {
  if (steps.empty()) return {};
  return "<path fill='none' stroke='" + colour + "' " + attributes + " d='" + steps + "'/>\n";
}

/// Maps values to pixels. It is first shown all the values, then fixed.
class PlotScale {
 public:
  struct Tick {
    double pixel;
    std::string label;  ///< Empty for a minor tick.
  };

  PlotScale(bool logarithmic, double first_pixel, double last_pixel)
      : logarithmic_(logarithmic), first_pixel_(first_pixel), last_pixel_(last_pixel) {}

  [[nodiscard]] bool shows(double value) const {
    return std::abs(value) < 1e300 && (!logarithmic_ || value > 1e-300);
  }

  void include(double value) {
    if (!shows(value)) return;
    low_ = std::min(low_, position(value));
    high_ = std::max(high_, position(value));
  }

  void fix() {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max({std::abs(low_), std::abs(high_), logarithmic_ ? 1 : 1e-280});
    double margin = (high_ - low_) * 0.04;
    if (margin < size * 1e-11) margin = logarithmic_ || size < 1e-270 ? 0.5 : size * 0.1;
    low_ -= margin;
    high_ += margin;
  }

  /// What is out of range goes to the edge.
  [[nodiscard]] double pixel(double value) const {
    const double part = logarithmic_ && value <= 0 ? 0 : (position(value) - low_) / (high_ - low_);
    return first_pixel_ + std::clamp(part, 0.0, 1.0) * (last_pixel_ - first_pixel_);
  }

  /// With about `wanted` labels.
  [[nodiscard]] std::vector<Tick> ticks(double wanted) const {
    if (!logarithmic_) return even_ticks(low_, high_, wanted);
    if (high_ - low_ < 1) return even_ticks(std::pow(10, low_), std::pow(10, high_), wanted);
    std::vector<Tick> ticks;
    const int stride = static_cast<int>(std::ceil((high_ - low_) / (wanted * 1.5)));
    for (int decade = static_cast<int>(std::floor(low_)); decade <= high_; ++decade) {
      for (int digit = 1; digit < (stride == 1 ? 10 : 2); ++digit) {
        const double value = digit * std::pow(10, decade);
        if (!shows(value) || position(value) < low_ || position(value) > high_) continue;
        const bool labelled =
            digit == 1 ? decade % stride == 0 : high_ - low_ < 2.5 && (digit == 2 || digit == 5);
        ticks.push_back({pixel(value), labelled ? rounded(value, 5) : ""});
      }
    }
    return ticks;
  }

 private:
  [[nodiscard]] double position(double value) const {
    return logarithmic_ ? std::log10(value) : value;
  }

  [[nodiscard]] std::vector<Tick> even_ticks(double from, double to, double wanted) const {
    const double rough = (to - from) / wanted;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double digit = rough / power;
    const double step = power * (digit < 1.5 ? 1 : digit < 3.5 ? 2 : digit < 7.5 ? 5 : 10);
    const double size = std::max(std::abs(from), std::abs(to));
    const int digits = std::max(5, 2 + static_cast<int>(std::log10(size / step)));
    std::vector<Tick> ticks;
    for (auto index = std::llround(std::ceil(from / step)); index * step <= to; ++index) {
      ticks.push_back({pixel(index * step), rounded(index * step, digits)});
    }
    return ticks;
  }

  bool logarithmic_;
  double first_pixel_;
  double last_pixel_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

/// Adds the points that cannot be shown to `hidden`.
std::string svg_series(const PlotSeries& series, const PlotScale& x, const PlotScale& y,
                       const std::string& colour, std::size_t& hidden) {
  const bool joined = series.style == PlotSeries::Style::line;
  std::string marks;
  std::string bars;
  bool continues = false;
  for (std::size_t i = 0; i < series.x.size(); ++i) {
    if (!x.shows(series.x[i]) || !y.shows(series.y[i])) {
      ++hidden;
      continues = false;
      continue;
    }
    const double across = x.pixel(series.x[i]);
    const std::string point = svg_point(across, y.pixel(series.y[i]));
    // With round caps, a step of no length is a dot.
    marks += continues ? "L" + point : "M" + point + "h0";
    continues = joined;
    if (!series.error.empty() && std::isfinite(series.error[i]) && series.error[i] > 0) {
      bars += "M" + svg_point(across, y.pixel(series.y[i] - series.error[i])) + "V" +
              svg_number(y.pixel(series.y[i] + series.error[i]));
    }
  }
  return svg_path(bars, colour, "opacity='0.5'") +
         svg_path(marks, colour, joined ? "stroke-width='1.8'" : "stroke-width='5'");
}

std::string svg_panel(const PlotPanel& panel, const PlotScale& x, double top, double bottom,
                      std::size_t& hidden) {
  PlotScale y(panel.y.logarithmic, bottom, top);
  if (panel.reference) y.include(*panel.reference);
  for (const PlotSeries& series : panel.series) {
    for (std::size_t i = 0; i < series.y.size(); ++i) {
      if (!x.shows(series.x[i]) || !y.shows(series.y[i])) continue;
      y.include(series.y[i]);
      if (series.error.empty()) continue;
      y.include(series.y[i] + series.error[i]);
      if (!panel.y.logarithmic) y.include(series.y[i] - series.error[i]);
    }
  }
  y.fix();

  std::string svg;
  std::array<std::string, 2> grid;  // Minor, then major.
  for (const auto& [pixel, label] : x.ticks(7)) {
    grid[!label.empty()] += "M" + svg_point(pixel, top) + "V" + svg_number(bottom);
  }
  for (const auto& [pixel, label] : y.ticks(std::max(3.0, (bottom - top) / 60))) {
    grid[!label.empty()] += "M" + svg_point(plot_left, pixel) + "H" + svg_number(plot_right);
    if (!label.empty()) svg += svg_text(plot_left - 6, pixel + 4, label, "text-anchor='end'");
  }
  svg += svg_path(grid[0], "#f2f2f2") + svg_path(grid[1], "#dcdcdc");
  svg += svg_text(-(top + bottom) / 2, 20, panel.y.label,
                  "text-anchor='middle' transform='rotate(-90)'");
  if (panel.reference && y.shows(*panel.reference)) {
    svg += svg_path(
        "M" + svg_point(plot_left, y.pixel(*panel.reference)) + "H" + svg_number(plot_right),
        "#555", "stroke-dasharray='5 4'");
  }
  for (std::size_t i = 0; i < panel.series.size(); ++i) {
    svg += svg_series(panel.series[i], x, y, plot_colours[i % plot_colours.size()], hidden);
  }
  return svg + svg_path("M" + svg_point(plot_left, top) + "H" + svg_number(plot_right) + "V" +
                            svg_number(bottom) + "H" + svg_number(plot_left) + "z",
                        "#333");
}

/// In a row above the plot, where it can hide no data.
std::string svg_legend(const Plot& plot) {
  std::string svg;
  double left = plot_left;
  for (const PlotPanel& panel : plot.panels) {
    for (std::size_t i = 0; i < panel.series.size(); ++i) {
      const PlotSeries& series = panel.series[i];
      if (series.label.empty()) continue;
      const char* const colour = plot_colours[i % plot_colours.size()];
      const double middle = plot_top - 14;
      svg += series.style == PlotSeries::Style::line
                 ? svg_path("M" + svg_point(left, middle) + "h18", colour, "stroke-width='2'")
                 : svg_path("M" + svg_point(left + 12, middle) + "h0", colour, "stroke-width='6'");
      svg += svg_text(left + 24, middle + 4, series.label, "");
      left += 44 + 7.5 * static_cast<double>(series.label.size());
    }
  }
  return svg;
}

}  // namespace

std::string xml_escaped(std::string_view text) {
  std::string xml;
  for (const char letter : escaped(text)) {
    if (std::string_view("<>&'\"").find(letter) == std::string_view::npos) {
      xml += letter;
    } else {
      xml += "&#" + std::to_string(letter) + ";";
    }
    // These two are valid UTF-8, but XML forbids them.
    if (xml.ends_with("\xEF\xBF\xBE") || xml.ends_with("\xEF\xBF\xBF")) xml.back() = '\xBD';
  }
  return xml;
}

std::string to_svg(const Plot& plot) {
  PlotScale x(plot.x.logarithmic, plot_left, plot_right);
  for (const PlotPanel& panel : plot.panels) {
    for (const PlotSeries& series : panel.series) {
      if (series.y.size() != series.x.size() ||
          (!series.error.empty() && series.error.size() != series.x.size())) {
        throw Error(Fault::internal, "the columns of a plot differ in length");
      }
      for (const double value : series.x) x.include(value);
    }
  }
  x.fix();

  std::string body = svg_text(plot_left, 26, plot.title, "font-size='16'") + svg_legend(plot);
  std::size_t hidden = 0;
  double bottom = plot_top - plot_panel_gap;
  for (const PlotPanel& panel : plot.panels) {
    const double top = bottom + plot_panel_gap;
    bottom = top + panel.height * plot_panel_height;
    body += svg_panel(panel, x, top, bottom, hidden);
  }
  for (const auto& [pixel, label] : x.ticks(7)) {
    if (!label.empty()) body += svg_text(pixel, bottom + 18, label, "text-anchor='middle'");
  }
  body += svg_text((plot_left + plot_right) / 2, bottom + 42, plot.x.label, "text-anchor='middle'");
  if (hidden > 0) {
    body += svg_text(plot_right, bottom + 42, "points off the scale: " + std::to_string(hidden),
                     "text-anchor='end' fill='#777' font-size='11'");
  }

  const std::string height = svg_number(bottom + 58);
  const std::string width = svg_number(plot_width);
  return "<svg xmlns='http://www.w3.org/2000/svg' width='" + width + "' height='" + height +
         "' viewBox='0 0 " + width + " " + height +
         "' font-family='sans-serif' font-size='13' stroke-linecap='round' "
         "stroke-linejoin='round'>\n<title>" +
         xml_escaped(plot.title) + "</title>\n<rect width='100%' height='100%' fill='white'/>\n" +
         body + "</svg>\n";
}

}  // namespace surefoot::science
