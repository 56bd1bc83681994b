#include <algorithm>
#include <cmath>
#include <numeric>

#include "commands.hpp"
#include "common/numbers.hpp"
#include "common/picture.hpp"
#include "common/plot.hpp"

namespace surefoot::scattering::cli {
namespace {

using science::PlotSeries;
using Values = std::vector<double>;

const science::PlotAxis q_axis{"q (1/Å)", true};
const science::PlotAxis intensity_axis{"I (1/cm)", true};

/// In rising order of q.
PlotSeries series_of(const std::string& label, PlotSeries::Style style, const Values& q,
                     const Values& y, const Values& error = {}) {
  std::vector<std::size_t> order(q.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return q[i]; });
  PlotSeries series{.label = label, .style = style};
  for (const std::size_t i : order) {
    series.x.push_back(q[i]);
    series.y.push_back(y[i]);
    if (!error.empty()) series.error.push_back(error[i]);
  }
  return series;
}

/// Equal cells along one axis: one for each distinct value, if the points lie on a grid.
struct Raster {
  explicit Raster(Values values) {
    std::ranges::sort(values);
    const double range = values.back() - values.front();
    const auto same = [&](double low, double high) { return high - low <= range * 1e-6; };
    const auto all = static_cast<double>(values.size());
    const auto distinct =
        static_cast<double>(std::unique(values.begin(), values.end(), same) - values.begin());
    count = static_cast<std::size_t>(
        std::min(distinct <= all / 2 ? distinct : std::ceil(std::sqrt(all)), 1024.0));
    step = range > 0 && count > 1 ? range / static_cast<double>(count - 1) : 1e-3;
    from = values.front() - step / 2;
  }
  [[nodiscard]] double to() const { return from + step * static_cast<double>(count); }
  [[nodiscard]] std::size_t cell(double value) const {
    return std::min(static_cast<std::size_t>((value - from) / step), count - 1);
  }

  std::size_t count;
  double step;
  double from;
};

std::string map_plot(const Job& job, const Values& values, const std::string& title, double decades,
                     const std::string& path) {
  const Points& points = job.data.points;
  const Raster across(points.q);
  const Raster down(points.qy);
  science::ColourMap map{.rows = down.count,
                         .columns = across.count,
                         .values = Values(down.count * across.count),
                         .title = job.parameters.model().name() + ": " + title,
                         .across = {"qx (1/Ang)", across.from, across.to()},
                         .down = {"qy (1/Ang)", down.to(), down.from},
                         .decades = decades,
                         .to_scale = true};
  Values counts(map.values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t cell =
        (down.count - 1 - down.cell(points.qy[i])) * across.count + across.cell(points.q[i]);
    map.values[cell] += values[i];
    ++counts[cell];
  }
  std::ranges::transform(map.values, counts, map.values.begin(), std::divides());
  const std::string png = to_png(map);
  return names_png(path) ? png : science::png_in_svg(png);
}

}  // namespace

bool names_png(const std::string& path) {
  return path.ends_with(".png") || path.ends_with(".PNG");
}

std::string eval_plot(const Job& job, const Values& intensity, const std::string& path) {
  const Data& data = job.data;
  if (!data.points.qy.empty()) return map_plot(job, intensity, "I (1/cm)", 8, path);
  const ModelTable& model = job.parameters.model().table();
  science::PlotPanel panel{model.shape == Shape::structure ? science::PlotAxis{"S"}
                                                           : intensity_axis};
  if (!data.intensity.empty()) {
    panel.series.push_back(
        series_of("data", PlotSeries::Style::points, data.points.q, data.intensity, data.error));
  }
  panel.series.push_back(series_of(panel.series.empty() ? "" : "model", PlotSeries::Style::line,
                                   data.points.q, intensity));
  return to_svg(science::Plot{model.name, q_axis, {panel}});
}

std::string fit_plot(const std::vector<Job>& jobs, const JointFitResult& result,
                     const std::string& path) {
  const bool has_errors = !jobs[0].data.error.empty();
  if (!jobs[0].data.points.qy.empty()) {
    return map_plot(jobs[0], result.curves[0].residuals,
                    has_errors ? "(data - fit) / dI" : "data - fit", 0, path);
  }
  science::PlotPanel curves{intensity_axis, {}};
  science::PlotPanel residuals{{has_errors ? "(data − fit) / dI" : "data − fit"}, {}, 0.4, 0};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Data& data = jobs[i].data;
    const Values& q = data.points.q;
    const std::string number = jobs.size() > 1 ? " " + std::to_string(i + 1) : "";
    curves.series.push_back(
        series_of("data" + number, PlotSeries::Style::points, q, data.intensity, data.error));
    residuals.series.push_back(
        series_of("", PlotSeries::Style::points, q, result.curves[i].residuals));
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    curves.series.push_back(series_of(jobs.size() > 1 ? "fit " + std::to_string(i + 1) : "fit",
                                      PlotSeries::Style::line, jobs[i].data.points.q,
                                      result.curves[i].intensity));
  }
  const std::string title = jobs[0].parameters.model().name() + ", reduced χ² " +
                            science::rounded(result.reduced_chi_squared, 4) +
                            (result.converged ? "" : ", not converged");
  return to_svg(science::Plot{title, q_axis, {curves, residuals}});
}

std::string series_plot(const Parameters& start, const std::vector<std::string>& names,
                        const std::vector<SeriesRow>& rows) {
  science::Plot plot{start.model().name(), {"measurement"}, {}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    PlotSeries series{.style = PlotSeries::Style::points};
    for (const SeriesRow& row : rows) {
      series.x.push_back(static_cast<double>(row.number));
      series.y.push_back(row.converged ? row.estimates[i].value : std::nan(""));
      const double error = row.estimates[i].uncertainty;
      series.error.push_back(std::isfinite(error) ? error : 0);
    }
    const std::string unit = start.describe(names[i]).unit;
    plot.panels.push_back({{names[i] + (unit.empty() ? "" : " (" + unit + ")")}, {series}, 0.5});
  }
  return to_svg(plot);
}

}  // namespace surefoot::scattering::cli
