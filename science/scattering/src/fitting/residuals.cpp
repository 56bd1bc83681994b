#include "fitting/residuals.hpp"

#include <algorithm>
#include <cmath>

#include "component.hpp"
#include "fitting/least_squares.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t curves_kept = 6;

std::size_t checked_size(const Data& data, std::size_t count) {
  const std::vector<double>& error = data.error;
  if (data.intensity.size() != count || (!error.empty() && error.size() != count)) {
    reject("the intensities and errors must be as many as the " + std::to_string(count) +
           " points");
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isfinite(data.intensity[i]) &&
        (error.empty() || (error[i] > 0 && std::isfinite(error[i]))))
      continue;
    reject("point " + std::to_string(i + 1) + " needs a finite intensity, and an error above 0");
  }
  if (!data.correlations.empty() && error.empty()) reject("correlations need errors");
  return count;
}

}  // namespace

Residuals::Residuals(Calculator& calculator, const Data& data)
    : calculator_(&calculator),
      data_(&data),
      whitening_(data.correlations, checked_size(data, calculator.points().q.size())),
      noise_(PhotonNoise::of(data)) {}

const Residuals::Curve& Residuals::curve_for(const Parameters& parameters) {
  const std::vector<double>& values = parameters.values();
  std::vector<double> shape(values.begin() + ModelState::first_of_form, values.end());
  for (const Dispersity& dispersity : parameters.dispersities()) shape.push_back(dispersity.width);
  const double scale = values[ModelState::scale];
  const double floor = calculator_->points().is_smeared() && scale > 0
                           ? std::abs(values[ModelState::background]) / scale
                           : 0;
  const auto found = std::ranges::find_if(recent_, [&](const Curve& curve) {
    return curve.shape == shape && curve.floor <= 2 * floor;
  });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  ++evaluations_;
  recent_.push_front({std::move(shape), floor, calculator_->unscaled(parameters, floor)});
  if (recent_.size() > curves_kept) recent_.pop_back();
  return recent_.front();
}

void Residuals::predict(const Parameters& parameters, std::span<double> intensity) {
  const double scale = parameters.values()[ModelState::scale];
  const double background = parameters.values()[ModelState::background];
  std::ranges::transform(curve_for(parameters).intensity, intensity.begin(),
                         [&](double value) { return scale * value + background; });
}

void Residuals::weigh(std::span<double> differences) const {
  const std::vector<double>& errors = expected_errors_.empty() ? data_->error : expected_errors_;
  for (std::size_t i = 0; i < errors.size(); ++i) differences[i] /= errors[i];
  if (expected_errors_.empty()) whitening_.apply(differences);
}

void Residuals::weigh_by_model(std::span<const double> intensity) {
  if (noise_) expected_errors_ = noise_->expected_errors(intensity);
}

void Residuals::weigh_coarsely() {
  std::vector<long double> totals{0};
  for (const double value : data_->intensity) totals.push_back(totals.back() + std::abs(value));
  const std::size_t reach = 1 + size() / 25;
  expected_errors_.resize(size());
  for (std::size_t i = 0; i < size(); ++i) {
    const std::size_t first = i - std::min(i, reach);
    const std::size_t end = std::min(size(), i + reach + 1);
    const auto nearby = static_cast<double>((totals[end] - totals[first]) / (end - first));
    const double error = std::max(nearby / 5, data_->error.empty() ? 0 : data_->error[i]);
    expected_errors_[i] = error > 0 ? error : unbounded;
  }
}

Matrix Residuals::covariance_of_sums(Matrix rows) const {
  if (!noise_ || expected_errors_.empty()) return gram_matrix(rows);
  for (std::vector<double>& row : rows) weigh(row);
  return noise_->covariance_of_sums(rows);
}

}  // namespace surefoot::scattering
