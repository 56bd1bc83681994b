#include "surefoot/scattering/fit.hpp"

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "least_squares.hpp"
#include "photon_noise.hpp"
#include "reject.hpp"
#include "whitening.hpp"

namespace surefoot::scattering {
namespace {

using science::shortest;

/// A free parameter. The solver sees it in units of `typical`, a power of 2 so that bounds stay
/// exact.
struct Unknown {
  std::string name;
  double lower;
  double upper;
  double typical;
};

Unknown unknown_for(const Free& free, const Parameters& start, const Calculator& calculator) {
  const Parameter declared = start.describe(free.name);
  const std::string& name = declared.name;
  const double value = start.get(name);
  const auto refuse = [&](const std::string& why) { reject(name + " cannot be fitted: " + why); };
  if (declared.kind == Parameter::Kind::choice) refuse("it is a whole number");
  if (const auto why = calculator.why_unused(start, name)) refuse(*why);
  if (name.ends_with("_pd") && value == 0)
    refuse("a width has no slope at 0; start at, say, " + name + "=0.1");
  const double lower = std::max(free.lower, declared.lower);
  const double upper = std::min(free.upper, declared.upper);
  const std::string bounds = "its bounds, " + shortest(lower) + " to " + shortest(upper);
  if (!(lower < upper)) refuse(bounds + ", leave no room");
  if (value < lower || value > upper)
    refuse("it starts at " + shortest(value) + ", outside " + bounds);
  return {name, lower, upper, declared.unit == "degrees" ? 64.0 : 1.0};
}

class Fitter {
 public:
  Fitter(Calculator& calculator, std::span<const double> intensity, std::span<const double> error,
         std::span<const double> correlations, const Parameters& start, const FitOptions& options)
      : calculator_(calculator),
        intensity_(intensity),
        error_(error),
        whitening_(correlations, calculator.points().q.size()),
        result_{start} {
    check_data();
    if (!correlations.empty() && error.empty()) reject("correlations need errors");
    for (const Free& free : options.free) {
      if (std::ranges::count(unknowns_, free.name, &Unknown::name) > 0)
        reject(free.name + " is freed twice");
      unknowns_.push_back(unknown_for(free, start, calculator));
      x_.emplace_back();
      problem_.lower.emplace_back();
      problem_.upper.emplace_back();
      start_at(x_.size() - 1, start.get(free.name));
    }
    const auto points = static_cast<std::size_t>(std::lround(whitening_.independent_points()));
    if (points <= unknowns_.size()) {
      reject("a fit of " + std::to_string(unknowns_.size()) +
             " parameters needs more points than " + std::to_string(points));
    }
    result_.degrees_of_freedom = points - unknowns_.size();
    problem_.residuals = [this](auto x, auto out) { return try_residuals(x, out); };
    problem_.slopes = [this](auto x, std::size_t unknown, auto out) {
      return try_slopes(x, unknown, out);
    };
    problem_.residual_count = intensity.size();
    problem_.tolerance = is_float() ? 1e-8 : 1e-10;
    problem_.max_iterations = options.max_iterations;
  }

  FitResult run(const std::optional<PhotonNoise>& noise = {}) {
    evaluate(x_);
    if (const auto bad = std::ranges::find_if_not(result_.residuals, is_usable);
        bad != result_.residuals.end()) {
      const std::size_t point = bad - result_.residuals.begin();
      reject("at the starting values the model gives " + shortest(result_.intensity[point]) +
             " at q = " + shortest(calculator_.points().q[point]));
    }
    match_level();
    result_.converged = true;
    Matrix covariance;
    if (!x_.empty()) {
      descend();
      if (noise) covariance = refit_counts(*noise);
      if (covariance.empty()) covariance = inverse_curvature(all_slopes());
    }
    evaluate(x_);
    std::vector<double> residuals = result_.residuals;
    whitening_.apply(residuals);
    result_.chi_squared = dot(residuals, residuals);
    result_.reduced_chi_squared =
        result_.chi_squared / static_cast<double>(result_.degrees_of_freedom);
    estimate(covariance);
    return std::move(result_);
  }

 private:
  /// Its square, and the sum of many such, must be finite.
  static bool is_usable(double value) { return std::abs(value) < 1e140; }

  [[nodiscard]] bool is_float() const { return calculator_.precision() == Precision::float32; }

  void descend() {
    const Descent descent = minimise(problem_, x_);
    result_.iterations += descent.iterations;
    result_.converged = descent.converged;
  }

  Matrix all_slopes() {
    Matrix columns(x_.size(), std::vector<double>(intensity_.size()));
    for (std::size_t i = 0; i < x_.size(); ++i) {
      if (!try_slopes(x_, i, columns[i])) std::ranges::fill(columns[i], 0);
    }
    return columns;
  }

  [[nodiscard]] Matrix inverse_curvature(const Matrix& slopes) const {
    return covariance_of(slopes, is_float() ? 3e-4 : 3e-7);
  }

  /// Fits again, with weights from the model's counts. The correlations are as noisy as the counts,
  /// so they stay out of the weights, and serve only to carry the bins' noise into the covariance
  /// of the unknowns. That is returned, or nothing if some of them are not determined.
  Matrix refit_counts(const PhotonNoise& noise) {
    for (int round = 0; round < 2 && result_.converged; ++round) {
      evaluate(x_);
      expected_errors_ = noise.expected_errors(result_.intensity);
      descend();
    }
    if (expected_errors_.empty()) return {};
    const Matrix slopes = all_slopes();
    const Matrix inverse = inverse_curvature(slopes);
    // How far each unknown moves with each intensity.
    Matrix influence(x_.size(), std::vector<double>(intensity_.size()));
    for (std::size_t a = 0; a < x_.size(); ++a) {
      for (std::size_t b = 0; b < x_.size(); ++b) {
        for (std::size_t i = 0; i < intensity_.size(); ++i)
          influence[a][i] += inverse[a][b] * slopes[b][i] / expected_errors_[i];
      }
    }
    expected_errors_.clear();
    Matrix covariance = noise.covariance_of_sums(influence);
    for (std::size_t a = 0; a < x_.size(); ++a) {
      if (!(covariance[a][a] > 0 && std::isfinite(covariance[a][a]))) return {};
    }
    return covariance;
  }

  void check_data() const {
    const std::size_t count = calculator_.points().q.size();
    if (intensity_.size() != count || (!error_.empty() && error_.size() != count)) {
      reject("the intensities and errors must be as many as the " + std::to_string(count) +
             " points");
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (std::isfinite(intensity_[i]) &&
          (error_.empty() || (error_[i] > 0 && std::isfinite(error_[i]))))
        continue;
      reject("point " + std::to_string(i + 1) + " needs a finite intensity, and an error above 0");
    }
  }

  void evaluate(std::span<const double> x) {
    for (std::size_t i = 0; i < x.size(); ++i)
      result_.parameters.set(unknowns_[i].name, x[i] * unknowns_[i].typical);
    ++result_.evaluations;
    result_.intensity = calculator_(result_.parameters);
    result_.residuals.resize(intensity_.size());
    for (std::size_t i = 0; i < intensity_.size(); ++i) {
      result_.residuals[i] =
          (intensity_[i] - result_.intensity[i]) / (error_.empty() ? 1 : error_[i]);
    }
  }

  /// Solves for a free scale and background first, from the latest evaluation. Otherwise the first
  /// steps would bend the shape to make up for a wrong level, and end in another minimum.
  void match_level() {
    const auto place = [&](const char* name) -> std::size_t {
      return std::ranges::find(unknowns_, name, &Unknown::name) - unknowns_.begin();
    };
    const std::size_t scale = place("scale");
    const std::size_t background = place("background");
    if (scale == x_.size()) return;
    const double offset = result_.parameters.get("background");
    const auto whitened = [&](const auto& value_at) {
      std::vector<double> values(intensity_.size());
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = value_at(i) / (error_.empty() ? 1 : error_[i]);
      whitening_.apply(values);
      return values;
    };
    const auto one = whitened([](std::size_t) { return 1.0; });
    const auto model = whitened([&](std::size_t i) { return result_.intensity[i] - offset; });
    const auto measured = whitened([&](std::size_t i) { return intensity_[i] - offset; });
    const double weights = dot(one, one), models = dot(one, model), data = dot(one, measured);
    const double squares = dot(model, model), products = dot(model, measured);
    const bool shifts = background < x_.size();
    const double factor =
        shifts ? (weights * products - models * data) / (weights * squares - models * models)
               : products / squares;
    if (!(factor > 0 && std::isfinite(factor))) return;
    start_at(scale, factor * result_.parameters.get("scale"));
    if (shifts) start_at(background, offset + (data - factor * models) / weights);
  }

  void start_at(std::size_t place, double value) {
    Unknown& unknown = unknowns_[place];
    value = std::clamp(value, unknown.lower, unknown.upper);
    // A background or a density may start near 0 by chance, and the size of an angle means nothing.
    const bool is_signed = unknown.lower < 0;
    if (value != 0 && (!is_signed || std::abs(value) > unknown.typical)) {
      unknown.typical = std::exp2(std::clamp(std::ilogb(value), -100, 100));
    }
    x_[place] = value / unknown.typical;
    problem_.lower[place] = unknown.lower / unknown.typical;
    problem_.upper[place] = unknown.upper / unknown.typical;
  }

  /// Values that the model refuses are only a bad step.
  bool try_residuals(std::span<const double> x, std::span<double> residuals) {
    try {
      evaluate(x);
    } catch (const Error& error) {
      if (error.fault() != Fault::caller) throw;
      return false;
    }
    std::ranges::copy(result_.residuals, residuals.begin());
    if (expected_errors_.empty()) whitening_.apply(residuals);
    for (std::size_t i = 0; i < expected_errors_.size(); ++i)
      residuals[i] *= error_[i] / expected_errors_[i];
    return std::ranges::all_of(residuals, is_usable);
  }

  /// A central difference, or a one-sided one beside a bound or where the model has no value.
  bool try_slopes(std::span<const double> x, std::size_t unknown, std::span<double> slopes) {
    const double step = (is_float() ? 1e-3 : 1e-5) * std::max(std::abs(x[unknown]), 0.01);
    std::vector<double> moved(x.begin(), x.end());
    const auto sample = [&](double where, std::span<double> residuals) {
      moved[unknown] = std::clamp(where, problem_.lower[unknown], problem_.upper[unknown]);
      if (try_residuals(moved, residuals)) return moved[unknown];
      moved[unknown] = x[unknown];
      return try_residuals(moved, residuals) ? x[unknown] : std::nan("");
    };
    std::vector<double> below(slopes.size());
    const double low = sample(x[unknown] - step, below);
    const double width = sample(x[unknown] + step, slopes) - low;
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - below[i]) / width;
    return std::ranges::all_of(slopes, is_usable);
  }

  void estimate(const std::vector<std::vector<double>>& covariance) {
    const double scatter = error_.empty() ? std::sqrt(result_.reduced_chi_squared) : 1;
    result_.correlation = covariance;
    for (std::size_t i = 0; i < x_.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      const double value = x_[i] * unknown.typical;
      const double sigma = std::sqrt(covariance[i][i]);
      result_.estimates.push_back(
          {unknown.name, value,
           std::isfinite(sigma) ? sigma * scatter * unknown.typical : unbounded,
           value <= unknown.lower || value >= unknown.upper});
      for (std::size_t j = 0; j < x_.size(); ++j) {
        result_.correlation[i][j] =
            i == j ? 1 : covariance[i][j] / (sigma * std::sqrt(covariance[j][j]));
      }
    }
  }

  Calculator& calculator_;
  std::span<const double> intensity_;
  std::span<const double> error_;
  Whitening whitening_;
  std::vector<double> expected_errors_;  ///< While there are any, they alone weigh the points.
  FitResult result_;                     ///< It holds the latest evaluation.
  std::vector<Unknown> unknowns_;
  std::vector<double> x_;
  LeastSquares problem_;
};

}  // namespace

FitResult fit(Calculator& calculator, std::span<const double> intensity,
              std::span<const double> error, const Parameters& start, const FitOptions& options) {
  return Fitter(calculator, intensity, error, {}, start, options).run();
}

FitResult fit(Calculator& calculator, const Data& data, const Parameters& start,
              const FitOptions& options) {
  return Fitter(calculator, data.intensity, data.error, data.correlations, start, options)
      .run(PhotonNoise::of(data));
}

}  // namespace surefoot::scattering
