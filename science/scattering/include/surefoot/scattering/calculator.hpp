#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "surefoot/context.hpp"
#include "surefoot/scattering/parameters.hpp"

namespace surefoot::scattering {

/// Where intensities are wanted, in any order.
struct Points {
  std::vector<double> q;        ///< qx, if there is a qy.
  std::vector<double> qy = {};  ///< Empty for I(q), which averages over all orientations.

  // The resolution. Each is empty, or has a value for every point, where 0 is none.

  /// One sigma of a pinhole's Gaussian, in the direction of q.
  std::vector<double> dq = {};
  /// For I(qx, qy) with a dq: one sigma at right angles to q.
  std::vector<double> dq_across = {};
  /// For I(q) without a dq: how far a slit reaches from its centre, across q and along it.
  std::vector<double> slit_length = {};
  std::vector<double> slit_width = {};

  [[nodiscard]] bool is_smeared() const {
    return !dq.empty() || !slit_length.empty() || !slit_width.empty();
  }

  bool operator==(const Points&) const = default;

  /// `count` points that include both ends.
  [[nodiscard]] static Points logarithmic(double first, double last, std::size_t count);
  [[nodiscard]] static Points linear(double first, double last, std::size_t count);
};

struct CalculatorOptions {
  /// A device without doubles is refused unless this is float32. Models that say `precision
  /// double`, and host functions, always use doubles.
  Precision precision = Precision::float64;
  /// A mesh point counts if the product of its normalised weights is above this.
  double cutoff = 0;
  /// As for Context. Empty means SUREFOOT_DEVICE, or else the best.
  std::string device = {};
  /// A context to use instead of making one.
  std::optional<Context> context = {};
  /// Called before each launch of an evaluation. It may throw to end the evaluation.
  std::function<void()> poll = {};
};

/// A model, compiled, at a set of points. Keep it for as many evaluations as you need. It serves
/// one thread at a time, and gives the same bits for the same input on one device.
class Calculator {
 public:
  Calculator(const Model& model, const Points& points, const CalculatorOptions& options = {});
  Calculator(Calculator&&) noexcept;
  Calculator& operator=(Calculator&&) noexcept;
  ~Calculator();

  /// The intensity at each point. Where the model has no value, it is infinite or NaN.
  [[nodiscard]] std::vector<double> operator()(const Parameters& parameters);

  /// The same for a scale of 1 and no background. Smearing is accurate relative to it plus `floor`.
  [[nodiscard]] std::vector<double> unscaled(const Parameters& parameters, double floor = 0);

  /// Moves to other points, and compiles again only between I(q) and I(qx, qy). Points that are
  /// refused change nothing.
  void set_points(const Points& points);

  /// The mean relative change of the average over orientations, without dispersity, if the model's
  /// diameter were twice as large. More than rounding shows that its `diameter` is too small. It is
  /// 0 if there is no average, or if the finer one would be too large.
  [[nodiscard]] double averaging_error(const Parameters& parameters);

  /// Why a name has no effect here, such as an angle in I(q), if that is so.
  [[nodiscard]] std::optional<std::string> why_unused(const Parameters& parameters,
                                                      std::string_view name) const;

  [[nodiscard]] const Points& points() const;
  [[nodiscard]] Precision precision() const;
  /// Where it runs now. Host functions need no device.
  [[nodiscard]] std::optional<Device> device() const;
  /// For other calculators to share.
  [[nodiscard]] const std::optional<Context>& context() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace surefoot::scattering
