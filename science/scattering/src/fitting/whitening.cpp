#include "fitting/whitening.hpp"

#include <algorithm>
#include <cmath>

#include "reject.hpp"

namespace surefoot::scattering {
namespace {

/// With less, fits to a few photons a bin scatter by more than their errors. More gains little.
constexpr double shrinkage = 0.1;
constexpr double most_cholesky_steps = 1e10;

}  // namespace

Whitening::Whitening(std::span<const double> correlations, std::size_t count)
    : count_(count),
      band_(correlations.size() / count),
      independent_points_(static_cast<double>(count)) {
  if (correlations.size() % count != 0) {
    reject("each point must have the same number of correlation coefficients");
  }
  if (std::ranges::all_of(correlations, [](double value) { return value == 0; })) return;
  if (static_cast<double>(correlations.size()) * static_cast<double>(band_) > most_cholesky_steps) {
    reject("each bin is correlated with too many others: integrate into fewer bins");
  }
  std::vector<double> ridge(count, shrinkage);
  for (std::size_t i = 0; i < correlations.size(); ++i) {
    const std::size_t row = i / band_;
    const std::size_t other = row + i % band_ + 1;
    if (other >= count) continue;
    for (const std::size_t each : {row, other})
      ridge[each] += shrinkage * std::abs(correlations[i]);
  }
  if (!factorise(correlations, ridge)) {
    reject("the correlation coefficients contradict each other: no errors can have them");
  }
  // The trace of C over the shrunk matrix.
  independent_points_ = (independent_points_ - trace_over_matrix(ridge)) / (1 - shrinkage);
}

bool Whitening::factorise(std::span<const double> correlations, std::span<const double> ridge) {
  factor_.resize(count_ * (band_ + 1));
  for (std::size_t row = 0; row < count_; ++row) {
    for (std::size_t column = first_column(row); column <= row; ++column) {
      double rest = column == row
                        ? 1 - shrinkage + ridge[row]
                        : (1 - shrinkage) * correlations[column * band_ + row - column - 1];
      for (std::size_t k = first_column(row); k < column; ++k) {
        rest -= factor_[place(row, k)] * factor_[place(column, k)];
      }
      if (column == row && !(rest > ridge[row] / 2)) return false;
      factor_[place(row, column)] =
          column == row ? std::sqrt(rest) : rest / factor_[place(column, column)];
    }
  }
  return true;
}

/// By Takahashi's recurrence, which needs only the inverse's elements within the band.
double Whitening::trace_over_matrix(std::span<const double> diagonal) const {
  std::vector<double> inverse(factor_.size());
  double trace = 0;
  for (std::size_t column = count_; column-- > 0;) {
    const std::size_t end = std::min(count_, column + band_ + 1);
    const double pivot = factor_[place(column, column)];
    for (std::size_t row = end; row-- > column;) {
      double rest = row == column ? 1 / pivot : 0;
      for (std::size_t k = column + 1; k < end; ++k) {
        rest -= factor_[place(k, column)] * inverse[place(std::max(row, k), std::min(row, k))];
      }
      inverse[place(row, column)] = rest / pivot;
    }
    trace += diagonal[column] * inverse[place(column, column)];
  }
  return trace;
}

void Whitening::apply(std::span<double> residuals) const {
  if (factor_.empty()) return;
  for (std::size_t row = 0; row < count_; ++row) {
    for (std::size_t k = first_column(row); k < row; ++k) {
      residuals[row] -= factor_[place(row, k)] * residuals[k];
    }
    residuals[row] *= 1 / factor_[place(row, row)];  // Out of the chain from row to row.
  }
}

}  // namespace surefoot::scattering
