#include "formats/unnamed_columns.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace surefoot::scattering {
namespace {

/// The value that `fraction` of the finite ones are below, or NaN if there are none.
double quantile(std::span<const double> all, double fraction) {
  Column values(all.begin(), all.end());
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return std::nan("");
  const auto place = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, values.begin() + place);
  return values[place];
}

Column ratios_of(Column above, const Column& below) {
  std::ranges::transform(above, below, above.begin(), std::divides());
  return above;
}

std::size_t distinct_values(Column values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  std::ranges::sort(values);
  return std::unique(values.begin(), values.end()) - values.begin();
}

}  // namespace

bool follows_intensity(const Column& column, const Column& intensity) {
  if (column.size() < 8) return false;
  const Column ratios = ratios_of(column, intensity);
  // Noise scatters the ratios of weak points, so their middle is what counts.
  return quantile(ratios, 0.4) > 0.9 && quantile(ratios, 0.6) < 1.1 &&
         quantile(column, 0.9) > 2 * quantile(column, 0.1);
}

bool rivals_intensity(const Column& column, const Column& intensity) {
  if (column.size() < 8) return false;
  const double strong = quantile(intensity, 0.75);
  Column ratios;
  for (std::size_t i = 0; i < column.size(); ++i) {
    if (intensity[i] >= strong) ratios.push_back(column[i] / intensity[i]);
  }
  const double middle = quantile(ratios, 0.5);
  return middle > 0.6 && middle < 2 && quantile(column, 0.9) > 2 * quantile(column, 0.1);
}

bool could_be_resolution(const Column& column, const Column& q) {
  Column pinholes;
  Column ratios;
  Column slits;
  for (std::size_t i = 0; i < column.size(); ++i) {
    if (column[i] < 0) slits.push_back(column[i]);
    if (!(column[i] > 0)) continue;
    pinholes.push_back(column[i]);
    ratios.push_back(column[i] / q[i]);
  }
  if (distinct_values(slits) > 3 || quantile(ratios, 0.5) > 1) return false;
  if (pinholes.size() < 8) return true;
  if (q.front() > q.back()) std::ranges::reverse(pinholes);
  const std::size_t quarter = pinholes.size() / 4;
  return quantile(std::span(pinholes).last(quarter), 0.5) >
         quantile(std::span(pinholes).first(quarter), 0.5) / 2;
}

bool look_like_pixels(const Column& first, const Column& second) {
  if (first.size() < 9) return false;
  if (quantile(first, 0.1) < 0 && quantile(second, 0.1) < 0) return true;
  // Along the rows of a detector one coordinate keeps jumping back, while the other only drifts.
  const auto jumps = [](const Column& values, double direction) {
    const double span = quantile(values, 1) - quantile(values, 0);
    std::size_t count = 0;
    for (std::size_t i = 1; i < values.size(); ++i)
      count += direction * (values[i] - values[i - 1]) > 0.6 * span;
    return count;
  };
  std::array counts{jumps(first, 1), jumps(first, -1), jumps(second, 1), jumps(second, -1)};
  std::ranges::sort(counts);
  return counts[2] == 0 && counts[3] >= 2 && 16 * counts[3] * counts[3] >= first.size();
}

bool is_qz(const Column& column, const Column& qx, const Column& qy) {
  Column squares(qx.size());
  std::ranges::transform(qx, qy, squares.begin(), [](double x, double y) { return x * x + y * y; });
  const Column ratios = ratios_of(column, squares);
  const double middle = quantile(ratios, 0.5);
  return quantile(ratios, 0.95) - quantile(ratios, 0.05) <= 0.05 * std::abs(middle);
}

}  // namespace surefoot::scattering
