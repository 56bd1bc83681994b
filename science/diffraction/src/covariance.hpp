// A pixel that is split between bins makes their errors depend on each other: the covariance of
// two bins is the sum, over their common pixels, of both shares times the pixel's variance.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "splitting.hpp"

namespace surefoot::diffraction {

/// Limits the bins times the neighbours that each is correlated with.
inline constexpr std::size_t most_correlations = std::size_t{1} << 24;

[[noreturn]] void refuse_many_correlations();

/// Turns pixels' shares into the terms of a second matrix, whose row (lag - 1) * bins + bin gives
/// the covariance of `bin` and `bin + lag`. The product of one share's two weights is left out,
/// since the kernel that sums the first matrix has it at hand.
class CovarianceTerms {
 public:
  explicit CovarianceTerms(std::size_t bins) : bins_(bins) {}

  /// Takes all the shares of one pixel.
  void add(std::span<const Share> shares) {
    if (shares.size() > 1) return add_products(shares);
    if (largest_lag == 0 && !shares.empty() && shares[0].next_weight > 0) largest_lag = 1;
  }

  std::vector<Share> terms;
  std::size_t largest_lag = 0;

 private:
  void add_products(std::span<const Share> shares);

  std::size_t bins_;
  std::vector<double> weights_;   // Of the pixel, from its first bin on.
  std::vector<double> products_;  // At one lag.
};

/// `covariances` has a row of all bins for each lag, from 0 on. The result is in the form of
/// `Pattern::correlations`.
[[nodiscard]] std::vector<float> correlation_coefficients(std::span<const float> covariances,
                                                          std::size_t bins);

}  // namespace surefoot::diffraction
