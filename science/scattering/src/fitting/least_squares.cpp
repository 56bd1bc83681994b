#include "fitting/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace surefoot::scattering {
namespace {

struct PseudoInverse {
  Matrix matrix;
  std::vector<bool> undetermined;  ///< The unknowns that take part in a mode which was left out.
};

/// Of a symmetric matrix, without the modes whose eigenvalue is `threshold` or less once the
/// diagonal has been scaled to 1.
PseudoInverse pseudo_inverse(Matrix matrix, double threshold) {
  const std::size_t count = matrix.size();
  std::vector<double> scales(count);
  for (std::size_t i = 0; i < count; ++i) {
    scales[i] = matrix[i][i] > 0 ? 1 / std::sqrt(matrix[i][i]) : 0;
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j) matrix[i][j] = matrix[i][j] * scales[i] * scales[j];
  }
  PseudoInverse inverse{Matrix(count, std::vector<double>(count)), std::vector<bool>(count)};
  for (const auto& [value, vector] : eigenpairs(matrix)) {
    for (std::size_t i = 0; i < count; ++i) {
      if (value <= threshold) {
        if (std::abs(vector[i]) > 0.01) inverse.undetermined[i] = true;
        continue;
      }
      for (std::size_t j = 0; j < count; ++j) {
        inverse.matrix[i][j] += vector[i] * scales[i] * vector[j] * scales[j] / value;
      }
    }
  }
  return inverse;
}

/// Levenberg's damping limits each step relative to the unknowns' sizes. It copes with an unknown
/// whose effect saturates, such as a charge, in a tenth of the steps that Marquardt's takes. That
/// one needs no sizes, and so finishes the job where a size was misjudged.
enum class Damping { levenberg, marquardt };

class LevenbergMarquardt {
 public:
  LevenbergMarquardt(const LeastSquares& problem, std::vector<double>& x)
      : problem_(problem), x_(x), residuals_(problem.residual_count) {}

  Descent run() {
    if (!problem_.residuals(x_, residuals_)) return {};
    cost_ = dot(residuals_, residuals_);
    linearise();
    // Curves have many minima, and a cautious first step stays near the start.
    const bool converged = (problem_.is_near || descend(Damping::levenberg, cost_ / 10)) &&
                           descend(Damping::marquardt, 1e-4);
    return {iterations_, converged};
  }

 private:
  void linearise() {
    Matrix columns(x_.size(), std::vector<double>(problem_.residual_count));
    gradient_.clear();
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (!problem_.slopes(x_, i, columns[i])) std::ranges::fill(columns[i], 0);
      gradient_.push_back(dot(columns[i], residuals_));
    }
    curvature_ = gram_matrix(columns);
  }

  /// The minimum of the damped quadratic model. An unknown that would cross a bound stops there,
  /// and the others are solved for again.
  [[nodiscard]] std::vector<double> next_point(Damping damping, double strength) const {
    const std::size_t count = x_.size();
    std::vector<double> point = x_;
    std::vector<bool> held(count);
    for (std::size_t i = 0; i < count; ++i) {
      held[i] = gradient_[i] > 0 ? x_[i] <= problem_.lower[i] : x_[i] >= problem_.upper[i];
    }
    for (bool met_bound = true; std::exchange(met_bound, false);) {
      Matrix system(count, std::vector<double>(count));
      std::vector<double> slope = gradient_;
      for (std::size_t i = 0; i < count; ++i) {
        if (held[i]) continue;
        for (std::size_t j = 0; j < count; ++j) {
          if (held[j]) slope[i] += curvature_[i][j] * (point[j] - x_[j]);
          system[i][j] = held[j] ? 0 : curvature_[i][j];
        }
        system[i][i] += strength * (damping == Damping::marquardt ? curvature_[i][i] : 1);
      }
      const Matrix inverse = pseudo_inverse(std::move(system), 1e-14).matrix;
      for (std::size_t i = 0; i < count; ++i) {
        if (held[i]) continue;
        const double wanted = x_[i] - dot(inverse[i], slope);
        point[i] = std::clamp(wanted, problem_.lower[i], problem_.upper[i]);
        if (point[i] != wanted) met_bound = held[i] = true;
      }
    }
    return point;
  }

  [[nodiscard]] double predicted_gain(const std::vector<double>& step) const {
    double gain = -2 * dot(gradient_, step);
    for (std::size_t i = 0; i < step.size(); ++i) gain -= step[i] * dot(curvature_[i], step);
    return gain;
  }

  /// Returns whether it converged. The damping's strength follows Nielsen's rule.
  bool descend(Damping damping, double strength) {
    std::vector<double> trial(residuals_.size());
    for (double growth = 2; iterations_ < problem_.max_iterations;) {
      ++iterations_;
      const std::vector<double> point = next_point(damping, strength);
      std::vector<double> step(point.size());
      std::ranges::transform(point, x_, step.begin(), std::minus());
      if (std::sqrt(dot(step, step)) <= 1e-12 * (std::sqrt(dot(x_, x_)) + 1e-12)) return true;

      const double predicted = predicted_gain(step);
      const bool has_value = predicted > 0 && problem_.residuals(point, trial);
      const double gain = has_value ? cost_ - dot(trial, trial) : 0;
      const bool is_flat = has_value && std::abs(gain) <= problem_.tolerance * cost_;
      if (has_value && gain > 1e-3 * predicted) {
        x_ = point;
        residuals_.swap(trial);
        cost_ = dot(residuals_, residuals_);
        if (is_flat && damping == Damping::marquardt) return true;
        linearise();
        strength *= std::max(1.0 / 3, 1 - std::pow(2 * gain / predicted - 1, 3));
        growth = 2;
      } else {
        strength *= std::exchange(growth, 2 * growth);
      }
      if (is_flat) return true;
    }
    return false;
  }

  const LeastSquares& problem_;
  std::vector<double>& x_;
  std::vector<double> residuals_;
  double cost_ = 0;               ///< The sum of their squares.
  std::vector<double> gradient_;  ///< J'r
  Matrix curvature_;              ///< J'J
  unsigned iterations_ = 0;
};

}  // namespace

double dot(const std::vector<double>& left, const std::vector<double>& right) {
  return std::transform_reduce(left.begin(), left.end(), right.begin(), 0.0);
}

Matrix gram_matrix(const Matrix& columns) {
  Matrix products(columns.size(), std::vector<double>(columns.size()));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      products[i][j] = products[j][i] = dot(columns[i], columns[j]);
    }
  }
  return products;
}

std::vector<double> linear_minimum(const Matrix& columns, const std::vector<double>& residuals) {
  std::vector<double> gradient;
  for (const std::vector<double>& column : columns) gradient.push_back(dot(column, residuals));
  std::vector<double> amounts;
  for (const std::vector<double>& row : pseudo_inverse(gram_matrix(columns), 1e-14).matrix)
    amounts.push_back(-dot(row, gradient));
  return amounts;
}

Descent minimise(const LeastSquares& problem, std::vector<double>& x) {
  return LevenbergMarquardt(problem, x).run();
}

Matrix covariance_of(const Matrix& columns, double noise) {
  auto [covariance, undetermined] = pseudo_inverse(gram_matrix(columns), noise * noise);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!undetermined[i]) continue;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      covariance[i][j] = covariance[j][i] = std::nan("");
    }
    covariance[i][i] = std::numeric_limits<double>::infinity();
  }
  return covariance;
}

}  // namespace surefoot::scattering
