#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "surefoot/scattering/calculator.hpp"
#include "surefoot/scattering/data.hpp"

namespace surefoot::scattering {

/// A parameter, or a width such as "radius_pd", that a fit may vary. The model's own bounds hold
/// too.
struct Free {
  std::string name;
  double lower = -unbounded;
  double upper = unbounded;
};

struct FitOptions {
  std::vector<Free> free;
  unsigned max_iterations = 500;
};

struct Estimate {
  std::string name;
  double value = 0;
  /// One sigma, from the curvature of chi-squared. It is infinite if the data cannot determine the
  /// parameter, and only a guide at a bound.
  double uncertainty = 0;
  bool at_bound = false;
};

struct FitResult {
  Parameters parameters;
  std::vector<Estimate> estimates = {};
  std::vector<std::vector<double>> correlation = {};
  std::vector<double> intensity = {};  ///< The model's, at each point.
  std::vector<double> residuals = {};  ///< (data - model) / error.
  double chi_squared = 0;              ///< It allows for correlations, if the data has them.
  double reduced_chi_squared = 0;
  /// The points less the parameters. Bins that repeat their neighbours do not count.
  std::size_t degrees_of_freedom = 0;
  unsigned iterations = 0;
  std::size_t evaluations = 0;
  bool converged = false;
};

/// Finds the local minimum of chi-squared that lies downhill of `start`, within the bounds.
/// `intensity` and `error` are at the calculator's points. Errors are taken at face value. Without
/// them all points weigh the same, and the uncertainties come from the scatter of the residuals.
[[nodiscard]] FitResult fit(Calculator& calculator, std::span<const double> intensity,
                            std::span<const double> error, const Parameters& start,
                            const FitOptions& options);

/// The same for a measurement at the calculator's points. If its errors are correlated, this is a
/// generalised least-squares fit. If it is counted, the final weights are from the model's counts.
[[nodiscard]] FitResult fit(Calculator& calculator, const Data& data, const Parameters& start,
                            const FitOptions& options);

}  // namespace surefoot::scattering
