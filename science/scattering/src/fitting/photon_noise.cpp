#include "fitting/photon_noise.hpp"

#include <algorithm>
#include <cmath>

namespace surefoot::scattering {
namespace {

/// A bin with fewer borrows from its neighbours, to tell what one photon is worth.
constexpr double enough_photons = 30;
/// A model that misses a bin by more sigmas than this is wrong there, and says nothing of its
/// noise.
constexpr double farthest_miss = 5;
/// No bin weighs more than one that expects this many photons.
constexpr double fewest_photons = 0.1;

}  // namespace

std::optional<PhotonNoise> PhotonNoise::of(const Data& data) {
  if (!data.is_counted || data.error.empty() || data.error.size() != data.intensity.size())
    return std::nullopt;
  const auto [least, most] = std::ranges::minmax(data.intensity);
  if (least == 0 && most == 0) return std::nullopt;
  return PhotonNoise(data, data.is_subtracted || least < 0);
}

PhotonNoise::PhotonNoise(const Data& data, bool is_subtracted) : data_(&data) {
  if (is_subtracted) return;
  const std::size_t count = data.intensity.size();
  // Running totals, in a type that keeps faint bins from vanishing beside bright ones.
  std::vector<long double> photons{0};
  std::vector<long double> means{0};
  std::vector<long double> variances{0};
  for (std::size_t i = 0; i < count; ++i) {
    const double mean = data.intensity[i];
    const double variance = data.error[i] * data.error[i];
    photons.push_back(photons.back() + mean * mean / variance);
    means.push_back(means.back() + mean);
    variances.push_back(variances.back() + (mean > 0 ? variance : 0));
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t reach = 0;; reach = 2 * reach + 1) {
      const auto nearby = [&](const std::vector<long double>& totals) {
        return totals[std::min(count, i + reach + 1)] - totals[i - std::min(i, reach)];
      };
      if (reach < count && !(nearby(photons) >= enough_photons && nearby(variances) > 0)) continue;
      photon_.push_back(static_cast<double>(nearby(variances) / nearby(means)));
      break;
    }
  }
}

std::vector<double> PhotonNoise::predicted_variances(std::span<const double> means,
                                                     double offset) const {
  const std::vector<double>& error = data_->error;
  const std::size_t count = error.size();
  std::vector<double> totals{0};
  for (std::size_t i = 0; i < count; ++i)
    totals.push_back(totals.back() + error[i] * error[i] / (means[i] + offset));
  const std::size_t near = data_->correlations.size() / count;
  const std::size_t far = 2 * near + 2 + count / 50;
  std::vector<double> variances(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto window = [&](std::size_t reach) {
      const std::size_t first = i - std::min(i, reach);
      const std::size_t end = std::min(count, i + reach + 1);
      return std::pair(totals[end] - totals[first], static_cast<double>(end - first));
    };
    const auto [outer, outer_bins] = window(far);
    const auto [inner, inner_bins] = window(near);
    const double photon = (outer - inner) / (outer_bins - inner_bins);
    variances[i] = photon > 0 ? photon * (means[i] + offset) : error[i] * error[i];
  }
  return variances;
}

/// A poor offset costs some precision but brings no bias, so the best of a coarse ladder will do.
std::vector<double> PhotonNoise::errors_from_neighbours(std::span<const double> means) const {
  const std::vector<double>& error = data_->error;
  const double least_offset = std::max(0.0, -std::ranges::min(means));
  const double least_error = std::ranges::min(error);
  std::vector<double> best(error.size());
  double least_deviance = unbounded;
  for (int rung = -1; rung < 8; ++rung) {
    std::vector<double> variances =
        predicted_variances(means, least_offset + std::ldexp(least_error, 2 * rung));
    double deviance = 0;
    for (std::size_t i = 0; i < error.size(); ++i)
      deviance += std::log(variances[i]) + error[i] * error[i] / variances[i];
    if (!(deviance < least_deviance)) continue;
    least_deviance = deviance;
    best = std::move(variances);
  }
  for (std::size_t i = 0; i < error.size(); ++i) {
    // A bin that differs from its neighbours by more than chance allows, as at a gap, is right.
    const double slack = 1 + 7 / std::max(1.0, means[i] / error[i]);
    const double own = error[i] * error[i];
    best[i] = std::sqrt(std::clamp(best[i], own / slack, own * slack));
  }
  return best;
}

std::vector<double> PhotonNoise::expected_errors(std::span<const double> model) const {
  std::vector<double> values(model.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double measured = data_->intensity[i];
    const double reach = farthest_miss * data_->error[i];
    values[i] = std::clamp(model[i], measured - reach, measured + reach);
  }
  if (photon_.empty()) return errors_from_neighbours(values);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::sqrt(photon_[i] * std::max(values[i], fewest_photons * photon_[i]));
  return values;
}

Matrix PhotonNoise::covariance_of_sums(const Matrix& rows) const {
  const std::vector<double>& error = data_->error;
  const std::size_t lags = data_->correlations.size() / error.size();
  Matrix covariance(rows.size(), std::vector<double>(rows.size()));
  for (std::size_t a = 0; a < rows.size(); ++a) {
    for (std::size_t b = 0; b < rows.size(); ++b) {
      for (std::size_t i = 0; i < error.size(); ++i) {
        // An empty bin's error is only a floor. Its share of the variance is in the bins that
        // caught a photon.
        if (data_->intensity[i] == 0) continue;
        covariance[a][b] += rows[a][i] * rows[b][i] * error[i] * error[i];
        for (std::size_t j = i + 1; j < std::min(error.size(), i + lags + 1); ++j) {
          covariance[a][b] += (rows[a][i] * rows[b][j] + rows[a][j] * rows[b][i]) * error[i] *
                              error[j] * data_->correlations[i * lags + j - i - 1];
        }
      }
    }
  }
  return covariance;
}

}  // namespace surefoot::scattering
