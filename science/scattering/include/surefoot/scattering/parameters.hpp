#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "surefoot/scattering/model.hpp"

namespace surefoot::scattering {

enum class Distribution { gaussian, schulz, lognormal, rectangle };

[[nodiscard]] std::string_view name_of(Distribution distribution);

/// A spread of one size or angle, sampled at equal steps over its centre ± sigmas × sigma.
struct Dispersity {
  /// Sigma: a fraction of a size, or degrees of jitter about an angle.
  double width = 0;
  Distribution distribution = Distribution::gaussian;
  std::optional<std::size_t> points = {};
  std::optional<double> sigmas = {};

  /// These give the distribution's defaults where nothing is set.
  [[nodiscard]] std::size_t point_count() const;
  [[nodiscard]] double sigma_count() const;
  [[nodiscard]] bool is_spread() const { return width > 0 && point_count() > 1; }
};

/// A value for each of a model's parameters, at first the defaults. Names are the model's, and for
/// a size or angle X also X_pd, X_pd_n, X_pd_nsigma and X_pd_type. An unknown name or a value out
/// of bounds throws, and changes nothing.
class Parameters {
 public:
  explicit Parameters(const Model& model,
                      std::initializer_list<std::pair<std::string_view, double>> values = {});

  Parameters& set(std::string_view name, double value);
  Parameters& set(std::string_view name, const Dispersity& dispersity);
  /// From text, such as "20" or "schulz".
  Parameters& parse(std::string_view name, std::string_view value);

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] double get(std::string_view name) const;
  [[nodiscard]] const Dispersity& dispersity(std::string_view name) const;
  /// The unit and bounds of any name that `set` takes.
  [[nodiscard]] Parameter describe(std::string_view name) const;

  /// Every value, and the settings of each dispersity in use, as `parse` takes them.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> settings() const;

  [[nodiscard]] const Model& model() const { return model_; }
  /// In the order of the model's table.
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] const std::vector<Dispersity>& dispersities() const { return dispersities_; }

 private:
  Model model_;
  std::vector<double> values_;
  std::vector<Dispersity> dispersities_;
};

}  // namespace surefoot::scattering
