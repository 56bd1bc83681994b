#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fitting/eigenpairs.hpp"
#include "surefoot/scattering/data.hpp"

namespace surefoot::scattering {

/// The noise of a curve whose errors come from its own counts.
///
/// A bin that falls short by chance also claims a smaller error, so a fit that is weighted by such
/// errors comes out about one photon a bin too low. Weights from the model's counts have no bias.
/// Where something was subtracted, the counts are not known. Such a bin takes its weight from the
/// errors of bins nearby that share no noise with it.
class PhotonNoise {
 public:
  /// Nothing unless the data is counted and has a photon. It must outlive this.
  [[nodiscard]] static std::optional<PhotonNoise> of(const Data& data);

  /// The errors that the bins would have if their means were `model`.
  [[nodiscard]] std::vector<double> expected_errors(std::span<const double> model) const;

  /// The covariance of the sums Σ row[i] · intensity[i], one for each row.
  [[nodiscard]] Matrix covariance_of_sums(const Matrix& rows) const;

 private:
  PhotonNoise(const Data& data, bool is_subtracted);

  /// The variances that the neighbours predict, if `offset` was subtracted from the means.
  [[nodiscard]] std::vector<double> predicted_variances(std::span<const double> means,
                                                        double offset) const;
  [[nodiscard]] std::vector<double> errors_from_neighbours(std::span<const double> means) const;

  const Data* data_;
  /// What one photon adds to each bin: its variance over its mean. Empty after a subtraction.
  std::vector<double> photon_;
};

}  // namespace surefoot::scattering
