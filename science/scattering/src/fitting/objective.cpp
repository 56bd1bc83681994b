#include "fitting/objective.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "fitting/least_squares.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

/// Its square, and the sum of many such, must be finite.
bool is_usable(double value) {
  return std::abs(value) < 1e140;
}

/// Values that the model refuses are only a bad step.
bool is_accepted(const auto& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    if (error.fault() != Fault::caller) throw;
    return false;
  }
}

}  // namespace

Objective::Objective(std::span<const Measurement> measurements, const FitOptions& options,
                     std::function<void()> before_evaluation)
    : measurements_(measurements),
      variables_(measurements, options),
      before_evaluation_(std::move(before_evaluation)) {
  for (const Measurement& each : measurements) {
    const Data& data = each.data;
    if (data.error.empty() != measurements[0].data.get().error.empty())
      reject("some measurements have errors and some have none, so they cannot be weighed");
    parts_.emplace_back(each.calculator, data);
    firsts_.push_back(measured_.size());
    parameters_.push_back(each.start);
    measured_.insert(measured_.end(), data.intensity.begin(), data.intensity.end());
  }
  scratch_.resize(size());
}

double Objective::independent_points() const {
  double points = 0;
  for (const Residuals& each : parts_) points += each.independent_points();
  return points;
}

std::size_t Objective::evaluations() const {
  std::size_t count = 0;
  for (const Residuals& each : parts_) count += each.evaluations();
  return count;
}

bool Objective::is_counted() const {
  return std::ranges::any_of(parts_, &Residuals::is_counted);
}

void Objective::predict(Values values, std::span<double> intensity) {
  variables_.assign(values, parameters_);
  for (std::size_t i = 0; i < parts_.size(); ++i)
    parts_[i].predict(parameters_[i], part(intensity, i));
}

bool Objective::try_predict(Values values, std::span<double> intensity) {
  before_evaluation_();
  return is_accepted([&] { predict(values, intensity); });
}

bool Objective::weigh(std::span<double> differences) const {
  for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].weigh(part(differences, i));
  return std::ranges::all_of(differences, is_usable);
}

void Objective::check_start(Values values) {
  predict(values, scratch_);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Values model = part(Values(scratch_), i);
    const Data& data = measurements_[i].data;
    for (std::size_t j = 0; j < model.size(); ++j) {
      if (is_usable((data.intensity[j] - model[j]) / (data.error.empty() ? 1 : data.error[j])))
        continue;
      reject("at the starting values the model gives " + science::shortest(model[j]) +
             " at q = " + science::shortest(measurements_[i].calculator.get().points().q[j]));
    }
  }
}

bool Objective::residuals(Values values, std::span<double> weighed) {
  if (!try_predict(values, weighed)) return false;
  std::ranges::transform(measured_, weighed, weighed.begin(), std::minus());
  return weigh(weighed);
}

double Objective::chi_squared(Values values) {
  return residuals(values, scratch_) ? dot(scratch_, scratch_) : unbounded;
}

bool Objective::change(Values from, Values to, std::span<double> weighed) {
  if (!try_predict(from, scratch_) || !try_predict(to, weighed)) return false;
  std::ranges::transform(scratch_, weighed, weighed.begin(), std::minus());
  return weigh(weighed);
}

void Objective::weigh_by_model(Values values) {
  predict(values, scratch_);
  for (std::size_t i = 0; i < parts_.size(); ++i)
    parts_[i].weigh_by_model(part(Values(scratch_), i));
}

void Objective::weigh_coarsely() {
  for (Residuals& each : parts_) each.weigh_coarsely();
}

void Objective::weigh_by_errors() {
  for (Residuals& each : parts_) each.weigh_by_errors();
}

Matrix Objective::covariance_of_sums(const Matrix& rows) const {
  Matrix total(rows.size(), std::vector<double>(rows.size()));
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    Matrix own;
    for (const std::vector<double>& row : rows) {
      const Values piece = part(Values(row), i);
      own.emplace_back(piece.begin(), piece.end());
    }
    const Matrix covariance = parts_[i].covariance_of_sums(std::move(own));
    for (std::size_t a = 0; a < rows.size(); ++a)
      std::ranges::transform(total[a], covariance[a], total[a].begin(), std::plus());
  }
  return total;
}

std::optional<std::vector<double>> Objective::tied_values(Values values) {
  if (!is_accepted([&] { variables_.assign(values, parameters_); })) return std::nullopt;
  std::vector<double> tied;
  for (const TiedValue& tie : variables_.ties())
    tied.push_back(parameters_[tie.target.measurement].get(tie.target.name));
  return tied;
}

void Objective::report(Values values, JointFitResult& result) {
  predict(values, scratch_);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Data& data = measurements_[i].data;
    const Values model = part(Values(scratch_), i);
    FittedCurve curve{parameters_[i], {model.begin(), model.end()}, data.intensity};
    std::ranges::transform(data.intensity, model, curve.residuals.begin(), std::minus());
    std::vector<double> weighed = curve.residuals;
    parts_[i].weigh(weighed);
    for (std::size_t j = 0; j < data.error.size(); ++j) curve.residuals[j] /= data.error[j];
    result.curves.push_back(std::move(curve));
    result.chi_squared_of_each.push_back(dot(weighed, weighed));
    result.chi_squared += result.chi_squared_of_each.back();
  }
}

}  // namespace surefoot::scattering
