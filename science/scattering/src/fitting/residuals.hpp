#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "fitting/photon_noise.hpp"
#include "fitting/whitening.hpp"
#include "surefoot/scattering/fit.hpp"

namespace surefoot::scattering {

/// One measurement's part in a fit: its model's curve, and how its points are weighed.
class Residuals {
 public:
  /// Both must outlive this. Throws if the data cannot be fitted.
  Residuals(Calculator& calculator, const Data& data);

  [[nodiscard]] std::size_t size() const { return data_->intensity.size(); }
  [[nodiscard]] double independent_points() const { return whitening_.independent_points(); }
  [[nodiscard]] std::size_t evaluations() const { return evaluations_; }
  [[nodiscard]] bool is_counted() const { return noise_.has_value(); }

  /// The model's intensities. A change of `scale` or `background` alone costs no evaluation.
  void predict(const Parameters& parameters, std::span<double> intensity);

  /// Turns differences of intensity into terms whose squares add up to chi-squared.
  void weigh(std::span<double> differences) const;

  /// If the data is counted, its weights are from these intensities from now on. The correlations
  /// are as noisy as the counts, so they then stay out of the weights.
  void weigh_by_model(std::span<const double> intensity);
  /// Until the next of these calls, no error is under a fifth of the intensity nearby. The dips of
  /// a curve then cease to make narrow minima.
  void weigh_coarsely();
  void weigh_by_errors() { expected_errors_.clear(); }

  /// The covariance of the sums Σ row[i] · term[i] over the weighed terms, one for each row.
  [[nodiscard]] Matrix covariance_of_sums(Matrix rows) const;

 private:
  struct Curve {
    std::vector<double> shape;  ///< All values and widths, but for the scale and the background.
    /// The background over the scale, to which smearing's tolerance was relative.
    double floor;
    std::vector<double> intensity;  ///< For a scale of 1.
  };

  const Curve& curve_for(const Parameters& parameters);

  Calculator* calculator_;
  const Data* data_;
  Whitening whitening_;
  std::optional<PhotonNoise> noise_;
  std::vector<double> expected_errors_;
  std::list<Curve> recent_;  ///< The latest first.
  std::size_t evaluations_ = 0;
};

}  // namespace surefoot::scattering
