#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "fitting/residuals.hpp"
#include "fitting/variables.hpp"

namespace surefoot::scattering {

/// Chi-squared of all measurements, as a function of the unknowns. Vectors of points have those of
/// one measurement after the other.
class Objective {
 public:
  using Values = std::span<const double>;

  /// The measurements must outlive this. `before_evaluation` may throw.
  Objective(std::span<const Measurement> measurements, const FitOptions& options,
            std::function<void()> before_evaluation);

  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] std::size_t size() const { return measured_.size(); }
  [[nodiscard]] double independent_points() const;
  [[nodiscard]] std::size_t evaluations() const;
  [[nodiscard]] bool is_counted() const;

  /// Throws, with the cause, if the model refuses the values or is not finite at them.
  void check_start(Values values);

  /// The weighed residuals. False if the model has none at these values.
  bool residuals(Values values, std::span<double> weighed);
  /// Infinite if there are no residuals.
  [[nodiscard]] double chi_squared(Values values);

  /// The change of the weighed residuals from one point to another.
  bool change(Values from, Values to, std::span<double> weighed);

  /// As for Residuals.
  void weigh_by_model(Values values);
  void weigh_coarsely();
  void weigh_by_errors();
  [[nodiscard]] Matrix covariance_of_sums(const Matrix& rows) const;

  /// Those of the ties, or nothing if one is out of bounds.
  [[nodiscard]] std::optional<std::vector<double>> tied_values(Values values);

  /// Adds each measurement's curve and its chi-squared.
  void report(Values values, JointFitResult& result);

 private:
  void predict(Values values, std::span<double> intensity);
  bool try_predict(Values values, std::span<double> intensity);
  bool weigh(std::span<double> differences) const;

  template <typename T>
  [[nodiscard]] std::span<T> part(std::span<T> all, std::size_t index) const {
    return all.subspan(firsts_[index], parts_[index].size());
  }

  std::span<const Measurement> measurements_;
  Variables variables_;
  std::function<void()> before_evaluation_;
  std::vector<Residuals> parts_;
  std::vector<std::size_t> firsts_;
  std::vector<Parameters> parameters_;
  std::vector<double> measured_;
  std::vector<double> scratch_;
};

}  // namespace surefoot::scattering
