#include "../checks.hpp"
#include "common/numbers.hpp"
#include "surefoot/diffraction/results.hpp"
#include "surefoot/log.hpp"

namespace surefoot::diffraction {

std::string to_text(const Axes& axes, const Pattern& pattern, const Notes& notes) {
  const std::size_t lags = axes.correlated_bins;
  if (pattern.intensity.size() != axes.bins() || pattern.sigma.size() != axes.bins() ||
      pattern.correlations.size() != axes.bins() * lags) {
    refuse("a pattern does not fit its axes");
  }
  std::string text = "# format: surefoot-integrate " + std::to_string(result_format_version) + "\n";
  for (const auto& [name, value] : notes) text += "# " + escaped(name + ": " + value) + "\n";
  const bool is_cake = !axes.azimuth.empty();
  text += "# columns: " + to_string(axes.unit) + (is_cake ? " chi_deg" : "") + " intensity sigma";
  for (std::size_t lag = 1; lag <= lags; ++lag) text += " corr" + std::to_string(lag);
  text += '\n';

  constexpr int axis_digits = 9;
  std::vector<std::string> positions;
  positions.reserve(axes.radial.size());
  for (const double centre : axes.radial)
    positions.push_back(science::rounded(centre, axis_digits));
  for (std::size_t bin = 0, row = 0; bin < axes.bins(); ++row) {
    if (row > 0) text += '\n';
    const std::string chi = is_cake ? " " + science::rounded(axes.azimuth[row], axis_digits) : "";
    for (const std::string& position : positions) {
      text.append(position).append(chi);
      text.append(" ").append(science::shortest(pattern.intensity[bin]));
      text.append(" ").append(science::shortest(pattern.sigma[bin]));
      for (const float coefficient : std::span(pattern.correlations).subspan(bin * lags, lags)) {
        text.append(" ").append(science::shortest(coefficient));
      }
      text += '\n';
      ++bin;
    }
  }
  return text;
}

}  // namespace surefoot::diffraction
