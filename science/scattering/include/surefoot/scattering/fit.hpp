#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "surefoot/scattering/calculator.hpp"
#include "surefoot/scattering/data.hpp"

namespace surefoot::scattering {

/// A parameter, or a width such as "radius_pd", that a fit may vary. The model's own bounds hold
/// too. Among several measurements, "radius" is one value for all that have it, and "radius.2" is
/// that of the one whose label is 2.
struct Free {
  std::string name;
  double lower = -unbounded;
  double upper = unbounded;
  bool each = false;  ///< Every measurement has a value of its own.
};

/// A parameter that follows others, as in {"B_radius", "2 * A_radius + 5"}. A formula has numbers,
/// names, + - * / ^, brackets, pi, sqrt, exp and log. A name without a label is that of the same
/// measurement as the parameter that is set.
struct Tie {
  std::string name;
  std::string formula;
};

struct FitOptions {
  std::vector<Free> free;
  unsigned max_iterations = 500;  ///< From each start.
  std::vector<Tie> ties = {};
  /// More than 1 searches for the lowest minimum. The other starts are spread over the bounds, or
  /// where a positive parameter has none, from a quarter of its start to four times it.
  unsigned starts = 1;
  /// Called before each evaluation, with the starts that are done. It may throw to end the fit.
  std::function<void(unsigned starts_done)> progress = {};
};

struct Estimate {
  std::string name;
  double value = 0;
  /// One sigma, from the curvature of chi-squared. It is infinite if the data cannot determine the
  /// parameter, and only a guide at a bound.
  double uncertainty = 0;
  bool at_bound = false;
};

/// Where some of a search's starts ended.
struct Minimum {
  double chi_squared = 0;
  std::vector<double> values = {};  ///< In the order of the estimates.
  unsigned starts = 1;
};

struct FitSummary {
  std::vector<Estimate> estimates = {};
  std::vector<Estimate> tied = {};
  std::vector<std::vector<double>> correlation = {};  ///< Of the estimates.
  double chi_squared = 0;  ///< It allows for correlations, if the data has them.
  double reduced_chi_squared = 0;
  /// The points less the parameters. Bins that repeat their neighbours do not count.
  std::size_t degrees_of_freedom = 0;
  unsigned iterations = 0;
  std::size_t evaluations = 0;
  bool converged = false;
  std::vector<Minimum> minima = {};  ///< Of a search, with the lowest first.
};

struct FittedCurve {
  Parameters parameters;
  std::vector<double> intensity = {};  ///< The model's, at each point.
  std::vector<double> residuals = {};  ///< (data - model) / error.
};

struct FitResult : FitSummary, FittedCurve {};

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

/// One of several that are fitted together. Their models may differ.
struct Measurement {
  std::reference_wrapper<Calculator> calculator;  ///< At the data's points.
  std::reference_wrapper<const Data> data;
  Parameters start;
  /// Letters, digits and underscores. If it is empty, it is the measurement's number, from 1.
  std::string label = {};
};

struct JointFitResult : FitSummary {
  std::vector<FittedCurve> curves = {};  ///< One for each measurement.
  std::vector<double> chi_squared_of_each = {};
};

/// Minimises the sum of the measurements' chi-squared. All must have errors, or none.
[[nodiscard]] JointFitResult fit(std::span<const Measurement> measurements,
                                 const FitOptions& options);

/// Fits measurements one after the other, in constant memory. Each starts from `start` or from the
/// last fit that converged, whichever matches it better.
class SeriesFit {
 public:
  /// The calculator is moved to the points of each measurement, and must outlive this. Throws if
  /// the options could fit no measurement.
  SeriesFit(Calculator& calculator, Parameters start, FitOptions options);

  /// If it throws, the series can go on with the next measurement.
  [[nodiscard]] FitResult operator()(const Data& data);

  /// Those of each result's estimates, and then of its tied parameters.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  Calculator* calculator_;
  Parameters start_;
  FitOptions options_;
  std::vector<std::string> names_;
  std::vector<double> last_values_;
};

}  // namespace surefoot::scattering
