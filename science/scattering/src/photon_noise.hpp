#pragma once

#include <optional>
#include <span>
#include <vector>

#include "eigenpairs.hpp"
#include "surefoot/scattering/data.hpp"

namespace surefoot::scattering {

/// The noise of a curve whose errors come from its own counts.
///
/// A bin that falls short by chance also claims a smaller error, so a fit that is weighted by such
/// errors comes out about one photon a bin too low. Weights from the model's counts have no bias.
class PhotonNoise {
 public:
  /// Nothing unless the data is counted, has a photon, and is nowhere negative. It must outlive
  /// this.
  [[nodiscard]] static std::optional<PhotonNoise> of(const Data& data);

  /// The errors that the bins would have if their means were `model`.
  [[nodiscard]] std::vector<double> expected_errors(std::span<const double> model) const;

  /// The covariance of the sums Σ row[i] · intensity[i], one for each row.
  [[nodiscard]] Matrix covariance_of_sums(const Matrix& rows) const;

 private:
  explicit PhotonNoise(const Data& data);

  const Data* data_;
  std::vector<double> photon_;  ///< What one photon adds to each bin: its variance over its mean.
};

}  // namespace surefoot::scattering
