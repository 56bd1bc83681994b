#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "fitting/eigenpairs.hpp"

namespace surefoot::scattering {

[[nodiscard]] double dot(const std::vector<double>& left, const std::vector<double>& right);

/// J'J, from J's columns.
[[nodiscard]] Matrix gram_matrix(const Matrix& columns);

/// The amounts of the columns whose sum, added to the residuals, leaves the least sum of squares.
[[nodiscard]] std::vector<double> linear_minimum(const Matrix& columns,
                                                 const std::vector<double>& residuals);

struct LeastSquares {
  /// Fills the residuals at x. False means that there are none, and makes the solver step back.
  std::function<bool(std::span<const double> x, std::span<double> residuals)> residuals;
  /// Fills the derivatives of the residuals by one unknown.
  std::function<bool(std::span<const double> x, std::size_t unknown, std::span<double> slopes)>
      slopes;
  std::size_t residual_count = 0;
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  /// The relative change of the sum of squares at which to stop.
  double tolerance = 0;
  unsigned max_iterations = 0;
  /// The start is known to be near the minimum, so the first steps need no caution.
  bool is_near = false;
};

struct Descent {
  unsigned iterations = 0;
  bool converged = false;
};

/// Moves x downhill by Levenberg-Marquardt steps. Its units should make it about 1.
/// What the functions throw leaves this call.
Descent minimise(const LeastSquares& problem, std::vector<double>& x);

/// The inverse of J'J, from J's columns. `noise` is their relative error: an unknown that they
/// determine no better than that has an infinite variance, and NaN for its covariances.
Matrix covariance_of(const Matrix& columns, double noise);

}  // namespace surefoot::scattering
