#include "surefoot/scattering/fit.hpp"

#include <algorithm>
#include <cmath>

#include "fitting/least_squares.hpp"
#include "fitting/objective.hpp"
#include "fitting/starts.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

using Role = Unknown::Role;
using Values = std::vector<double>;

/// Each start of a search is the best of this many points, since one evaluation is cheap beside a
/// descent.
constexpr std::size_t candidates_for_a_start = 10;
constexpr unsigned most_starts = 100000;

/// The unit in which the solver sees an unknown: a power of 2, so that bounds stay exact.
double typical_size(const Unknown& unknown, double value) {
  const double usual = unknown.is_angle ? 64 : 1;
  const double size = value != 0 ? std::abs(value) : std::abs(unknown.start);
  // A background or a density may start near 0 by chance, and the size of an angle means nothing.
  if (size == 0 || (unknown.lower < 0 && size <= usual)) return usual;
  return std::exp2(std::clamp(std::ilogb(size), -100, 100));
}

/// How a descent is made.
struct Stage {
  double tolerance = 1e-10;  ///< As in LeastSquares, and so is `is_near`.
  bool is_near = false;
  bool is_one_sided = false;  ///< Such slopes cost half, and in double are good to five digits.
};

/// Counts are fitted three times, each under weights from the last. Their noise dwarfs these
/// tolerances: the last step is about a hundredth of the uncertainty.
constexpr Stage rough{1e-5, false, true};
constexpr Stage refits[]{{1e-5, true, true}, {1e-7, true, true}};

struct Point {
  Values values;
  double chi_squared = unbounded;
  Values sizes = {};  ///< The solver's units.
  bool converged = true;
};

class Fitter {
 public:
  Fitter(std::span<const Measurement> measurements, const FitOptions& options)
      : options_(options),
        objective_(measurements, options,
                   [this] {
                     if (options_.progress) options_.progress(starts_done_);
                   }),
        unknowns_(objective_.variables().unknowns()),
        is_weighted_(!measurements[0].data.get().error.empty()),
        is_float_(std::ranges::any_of(measurements, [](const Measurement& each) {
          return each.calculator.get().precision() == Precision::float32;
        })) {
    const auto points = static_cast<std::size_t>(std::lround(objective_.independent_points()));
    if (points <= unknowns_.size()) {
      reject("a fit of " + std::to_string(unknowns_.size()) +
             " parameters needs more points than " + std::to_string(points));
    }
    if (options.starts < 1 || options.starts > most_starts) reject("a fit has 1 to 100000 starts");
    result_.degrees_of_freedom = points - unknowns_.size();
  }

  /// `rival`, unless it is empty, replaces the first start if it matches the data better.
  JointFitResult run(const Values& rival = {}) {
    Values start;
    for (const Unknown& unknown : unknowns_) start.push_back(unknown.start);
    objective_.check_start(start);
    Point best = levelled(start);
    if (!rival.empty()) best = std::ranges::min(best, levelled(rival), {}, &Point::chi_squared);
    Matrix covariance;
    if (!unknowns_.empty()) {
      descend(best, objective_.is_counted() && options_.starts == 1 ? rough : Stage());
      if (options_.starts > 1) search(best);
      if (objective_.is_counted()) covariance = refit_counts(best);
      if (covariance.empty()) covariance = inverse_curvature(all_slopes(best));
    }
    objective_.report(best.values, result_);
    result_.reduced_chi_squared =
        result_.chi_squared / static_cast<double>(result_.degrees_of_freedom);
    result_.converged = best.converged;
    result_.evaluations = objective_.evaluations();
    estimate(best, covariance);
    return std::move(result_);
  }

 private:
  /// With the free scales and backgrounds solved for. Otherwise the first steps would bend the
  /// shape to make up for a wrong level, and end in another minimum.
  Point levelled(Values values) {
    if (std::ranges::count(unknowns_, Role::scale, &Unknown::role) > 0 &&
        !solve_levels(values, false)) {
      solve_levels(values, true);
    }
    Point point{values, objective_.chi_squared(values)};
    for (std::size_t i = 0; i < values.size(); ++i)
      point.sizes.push_back(typical_size(unknowns_[i], values[i]));
    return point;
  }

  /// Changes nothing if a scale would not be positive. That is less likely if they move `together`.
  bool solve_levels(Values& values, bool together) {
    std::vector<Values> steps(together ? 1 : 0, Values(values.size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (unknowns_[i].role == Role::shape) continue;
      const bool joins = together && unknowns_[i].role == Role::scale;
      Values& step = joins ? steps[0] : steps.emplace_back(values.size());
      step[i] = joins ? values[i] : std::max(std::abs(values[i]), 1.0);
    }
    Values residuals(objective_.size());
    if (!objective_.residuals(values, residuals)) return true;
    Matrix columns;
    for (Values moved : steps) {
      std::ranges::transform(values, moved, moved.begin(), std::plus());
      if (!objective_.change(values, moved, columns.emplace_back(objective_.size()))) return true;
    }
    const Values amounts = linear_minimum(columns, residuals);
    Values solved = values;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = 0; j < steps.size(); ++j) solved[i] += amounts[j] * steps[j][i];
      if (!std::isfinite(solved[i]) || (unknowns_[i].role == Role::scale && solved[i] <= 0))
        return false;
      solved[i] = std::clamp(solved[i], unknowns_[i].lower, unknowns_[i].upper);
    }
    values = std::move(solved);
    return true;
  }

  void descend(Point& point, Stage stage = {}) {
    const std::size_t count = unknowns_.size();
    Values x(count);
    LeastSquares problem{.residual_count = objective_.size(),
                         .tolerance = std::max(stage.tolerance, is_float_ ? 1e-8 : 0),
                         .max_iterations = options_.max_iterations,
                         .is_near = stage.is_near};
    for (std::size_t i = 0; i < count; ++i) {
      x[i] = point.values[i] / point.sizes[i];
      problem.lower.push_back(unknowns_[i].lower / point.sizes[i]);
      problem.upper.push_back(unknowns_[i].upper / point.sizes[i]);
    }
    const auto move_to = [&](std::span<const double> where) -> const Point& {
      std::ranges::transform(where, point.sizes, point.values.begin(), std::multiplies());
      return point;
    };
    problem.residuals = [&](auto where, auto out) {
      return objective_.residuals(move_to(where).values, out);
    };
    problem.slopes = [&](auto where, std::size_t unknown, auto out) {
      return slopes_at(move_to(where), unknown, out, stage.is_one_sided && !is_float_);
    };
    const Descent descent = minimise(problem, x);
    point.chi_squared = objective_.chi_squared(move_to(x).values);
    point.converged = descent.converged;
    result_.iterations += descent.iterations;
  }

  /// Calls `difference(from, to)` for a central difference, and if that fails for one-sided ones.
  /// Returns the width that served, in the solver's units, or 0.
  double differentiate(const Point& point, std::size_t unknown, const auto& difference,
                       bool is_one_sided = false) const {
    const double value = point.values[unknown];
    const double size = point.sizes[unknown];
    const double step = (is_float_ ? 1e-3 : 1e-5) * std::max(std::abs(value), 0.01 * size);
    const double low = std::max(value - step, unknowns_[unknown].lower);
    const double high = std::min(value + step, unknowns_[unknown].upper);
    Values from = point.values;
    Values to = point.values;
    for (const auto& ends :
         {std::pair(is_one_sided ? value : low, high), {value, high}, {low, value}}) {
      std::tie(from[unknown], to[unknown]) = ends;
      if (ends.first < ends.second && difference(from, to))
        return (ends.second - ends.first) / size;
    }
    return 0;
  }

  bool slopes_at(const Point& point, std::size_t unknown, std::span<double> slopes,
                 bool is_one_sided = false) {
    const auto change = [&](const Values& from, const Values& to) {
      return objective_.change(from, to, slopes);
    };
    const double width = differentiate(point, unknown, change, is_one_sided);
    const double factor = width > 0 ? 1 / width : 0;
    for (double& slope : slopes) slope = width > 0 ? slope * factor : 0;
    return width > 0;
  }

  Matrix all_slopes(const Point& point) {
    Matrix columns(unknowns_.size(), Values(objective_.size()));
    for (std::size_t i = 0; i < columns.size(); ++i) slopes_at(point, i, columns[i]);
    return columns;
  }

  [[nodiscard]] Matrix inverse_curvature(const Matrix& slopes) const {
    return covariance_of(slopes, is_float_ ? 3e-4 : 3e-7);
  }

  /// Every other one is found with coarse weights, under which the minima are fewer and wider.
  Point next_start() {
    const bool is_coarse = starts_done_ % 2 == 1;
    if (is_coarse) objective_.weigh_coarsely();
    // Each kind goes through all of the sequence.
    const std::size_t first = (starts_done_ - 1) / 2 * candidates_for_a_start;
    Point point;
    for (std::size_t i = first; i < first + candidates_for_a_start; ++i) {
      Point other = levelled(spread_start(unknowns_, i));
      if (other.chi_squared < point.chi_squared) point = std::move(other);
    }
    if (is_coarse && !point.values.empty()) descend(point);
    objective_.weigh_by_errors();
    return point;
  }

  void search(Point& best) {
    record_minimum(best);
    for (starts_done_ = 1; starts_done_ < options_.starts; ++starts_done_) {
      Point point = next_start();
      if (point.values.empty()) continue;
      descend(point);
      record_minimum(point);
      const double margin = point.converged == best.converged ? 0 : point.converged ? 1e-6 : -1e-6;
      if (point.chi_squared < best.chi_squared * (1 + margin)) best = std::move(point);
    }
    std::ranges::sort(result_.minima, {}, &Minimum::chi_squared);
  }

  /// Ends whose chi-squared cannot be told apart count as one.
  void record_minimum(const Point& point) {
    for (Minimum& known : result_.minima) {
      const double gap = std::abs(known.chi_squared - point.chi_squared);
      if (gap > std::max(1e-5 * known.chi_squared, is_weighted_ ? 1e-3 : 0)) continue;
      ++known.starts;
      return;
    }
    result_.minima.push_back({point.chi_squared, point.values});
  }

  /// Fits again, with weights from the model's counts. Returns the covariance that the bins' noise
  /// gives the unknowns through those weights, or nothing if some of them are not determined.
  Matrix refit_counts(Point& point) {
    if (!point.converged) return {};
    for (const Stage& stage : refits) {
      if (!point.converged) break;
      objective_.weigh_by_model(point.values);
      descend(point, stage);
    }
    const Matrix slopes = all_slopes(point);
    const Matrix inverse = inverse_curvature(slopes);
    // How far each unknown moves with each residual.
    Matrix influence(slopes.size(), Values(objective_.size()));
    for (std::size_t a = 0; a < slopes.size(); ++a) {
      for (std::size_t b = 0; b < slopes.size(); ++b) {
        for (std::size_t i = 0; i < objective_.size(); ++i)
          influence[a][i] += inverse[a][b] * slopes[b][i];
      }
    }
    Matrix covariance = objective_.covariance_of_sums(influence);
    objective_.weigh_by_errors();
    for (std::size_t a = 0; a < slopes.size(); ++a) {
      if (!(covariance[a][a] > 0 && std::isfinite(covariance[a][a]))) return {};
    }
    return covariance;
  }

  [[nodiscard]] double uncertainty_of(double variance) const {
    if (!std::isfinite(variance)) return unbounded;
    return std::sqrt(std::max(variance, 0.0) * (is_weighted_ ? 1 : result_.reduced_chi_squared));
  }

  void estimate(const Point& point, const Matrix& covariance) {
    result_.correlation = covariance;
    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      const double value = point.values[i];
      result_.estimates.push_back({unknown.name, value,
                                   uncertainty_of(covariance[i][i]) * point.sizes[i],
                                   value <= unknown.lower || value >= unknown.upper});
      for (std::size_t j = 0; j < unknowns_.size(); ++j) {
        result_.correlation[i][j] =
            i == j ? 1 : covariance[i][j] / std::sqrt(covariance[i][i] * covariance[j][j]);
      }
    }
    if (!options_.ties.empty()) estimate_ties(point, covariance);
  }

  void estimate_ties(const Point& point, const Matrix& covariance) {
    const std::vector<TiedValue>& ties = objective_.variables().ties();
    Matrix slopes(unknowns_.size(), Values(ties.size()));
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const double width = differentiate(point, i, [&](const Values& from, const Values& to) {
        const auto low = objective_.tied_values(from);
        const auto high = objective_.tied_values(to);
        if (low && high) std::ranges::transform(*high, *low, slopes[i].begin(), std::minus());
        return low && high;
      });
      for (double& slope : slopes[i]) slope /= width;
    }
    for (std::size_t k = 0; k < ties.size(); ++k) {
      double variance = 0;
      for (std::size_t i = 0; i < slopes.size(); ++i) {
        for (std::size_t j = 0; j < slopes.size() && slopes[i][k] != 0; ++j) {
          if (slopes[j][k] != 0) variance += slopes[i][k] * covariance[i][j] * slopes[j][k];
        }
      }
      const auto& [measurement, name] = ties[k].target;
      result_.tied.push_back({ties[k].name, result_.curves[measurement].parameters.get(name),
                              uncertainty_of(variance)});
    }
  }

  const FitOptions& options_;
  Objective objective_;
  const std::vector<Unknown>& unknowns_;
  bool is_weighted_;
  bool is_float_;
  unsigned starts_done_ = 0;
  JointFitResult result_;
};

FitResult fit_one(const Measurement& measurement, const FitOptions& options,
                  const Values& rival = {}) {
  JointFitResult joint = Fitter({&measurement, 1}, options).run(rival);
  FittedCurve curve = std::move(joint.curves[0]);
  return {static_cast<FitSummary&&>(joint), std::move(curve)};
}

}  // namespace

FitResult fit(Calculator& calculator, std::span<const double> intensity,
              std::span<const double> error, const Parameters& start, const FitOptions& options) {
  const Data data{{}, {intensity.begin(), intensity.end()}, {error.begin(), error.end()}};
  return fit(calculator, data, start, options);
}

FitResult fit(Calculator& calculator, const Data& data, const Parameters& start,
              const FitOptions& options) {
  return fit_one({calculator, data, start}, options);
}

JointFitResult fit(std::span<const Measurement> measurements, const FitOptions& options) {
  return Fitter(measurements, options).run();
}

SeriesFit::SeriesFit(Calculator& calculator, Parameters start, FitOptions options)
    : calculator_(&calculator), start_(std::move(start)), options_(std::move(options)) {
  const Data none;
  const Measurement measurement{calculator, none, start_};
  const Variables variables({&measurement, 1}, options_);
  for (const Unknown& unknown : variables.unknowns()) names_.push_back(unknown.name);
  for (const TiedValue& tie : variables.ties()) names_.push_back(tie.name);
}

FitResult SeriesFit::operator()(const Data& data) {
  calculator_->set_points(data.points);
  FitResult result = fit_one({*calculator_, data, start_}, options_, last_values_);
  if (result.converged) {
    last_values_.clear();
    for (const Estimate& estimate : result.estimates) last_values_.push_back(estimate.value);
  }
  return result;
}

}  // namespace surefoot::scattering
