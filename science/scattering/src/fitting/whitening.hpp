#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace surefoot::scattering {

/// Turns residuals of unit variance and banded correlation C into independent ones, so that least
/// squares on them is generalised least squares: it applies the inverse of C's Cholesky factor.
///
/// Bins that are narrower than pixels make C nearly singular. Its weakest modes then hold the noise
/// of C itself and the pattern of the pixels rather than information. So C is shrunk a little
/// towards the diagonal of its rows' sums, which leaves the error of what varies smoothly as it is.
class Whitening {
 public:
  /// `correlations` is as in Data, for `count` points. Throws if no covariance has them.
  Whitening(std::span<const double> correlations, std::size_t count);

  void apply(std::span<double> residuals) const;

  /// The expected sum of squares of whitened noise: `count`, less the modes that carry none.
  [[nodiscard]] double independent_points() const { return independent_points_; }

 private:
  /// Element (row, column) of the factor, within the band.
  [[nodiscard]] std::size_t place(std::size_t row, std::size_t column) const {
    return row * band_ + band_ + column;
  }
  [[nodiscard]] std::size_t first_column(std::size_t row) const {
    return row > band_ ? row - band_ : 0;
  }
  bool factorise(std::span<const double> correlations, std::span<const double> ridge);
  /// The trace of a diagonal matrix times the inverse of the one that was factorised.
  [[nodiscard]] double trace_over_matrix(std::span<const double> diagonal) const;

  std::size_t count_;
  std::size_t band_;
  std::vector<double> factor_;
  double independent_points_;
};

}  // namespace surefoot::scattering
