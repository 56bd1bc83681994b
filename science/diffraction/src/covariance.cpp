#include "covariance.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"

namespace surefoot::diffraction {

void refuse_many_correlations() {
  refuse(
      "the bins are too fine for their correlations to be kept: each pixel reaches too many; use "
      "fewer points, no splitting, or --no-correlations");
}

void CovarianceTerms::add_products(std::span<const Share> shares) {
  std::uint32_t first = shares[0].bin;
  std::uint32_t last = first;
  for (const Share& share : shares) {
    first = std::min(first, share.bin);
    last = std::max(last, share.bin + (share.next_weight > 0 ? 1 : 0));
  }
  const std::size_t reach = last - first;
  if (reach * bins_ > most_correlations) refuse_many_correlations();
  largest_lag = std::max(largest_lag, reach);

  weights_.assign(reach + 2, 0);
  for (const Share& share : shares) {
    weights_[share.bin - first] += share.weight;
    weights_[share.bin - first + 1] += share.next_weight;
  }
  products_.resize(reach + 1);
  for (std::size_t lag = 1; lag <= reach; ++lag) {
    const std::size_t count = reach + 1 - lag;
    for (std::size_t at = 0; at <= count; ++at) products_[at] = weights_[at] * weights_[at + lag];
    if (lag == 1) {
      for (const Share& share : shares) {
        products_[share.bin - first] -= double{share.weight} * share.next_weight;
      }
    }
    for (std::size_t at = 0; at < count; ++at) {
      if (!(products_[at] > 0)) continue;
      terms.push_back({static_cast<std::uint32_t>((lag - 1) * bins_ + first + at), shares[0].pixel,
                       static_cast<float>(products_[at]), static_cast<float>(products_[at + 1])});
      ++at;
    }
  }
}

std::vector<float> correlation_coefficients(std::span<const float> covariances, std::size_t bins) {
  const std::size_t lags = covariances.size() / bins - 1;
  std::vector<float> coefficients(bins * lags);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    for (std::size_t lag = 1; lag <= lags && bin + lag < bins; ++lag) {
      const double scale = std::sqrt(double{covariances[bin]} * covariances[bin + lag]);
      if (!(scale > 0 && std::isfinite(scale))) continue;
      coefficients[bin * lags + lag - 1] =
          static_cast<float>(std::min(covariances[lag * bins + bin] / scale, 1.0));
    }
  }
  return coefficients;
}

}  // namespace surefoot::diffraction
