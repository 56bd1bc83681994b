#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "surefoot/scattering/parameters.hpp"

namespace surefoot::scattering {

/// The combinations of a model's dispersed values whose weight is above a cutoff.
///
/// A point is its weight, then a value for each of the model's own parameters. If there are angles,
/// six more numbers follow: the x and y in the laboratory of the particle's a, b and c axes.
class Mesh {
 public:
  using Visitor = std::function<void(std::span<const double> points)>;

  /// The last `angle_count` of the parameters are theta, phi and psi.
  Mesh(std::span<const Parameter> parameters, std::span<const double> values,
       std::span<const Dispersity> dispersities, std::size_t angle_count, double cutoff);

  [[nodiscard]] static std::size_t point_length(std::size_t own_parameters, bool oriented) {
    return 1 + own_parameters + (oriented ? 6 : 0);
  }

  /// It is called before each batch, unless it is empty.
  void poll_with(std::function<void()> poll) { poll_ = std::move(poll); }

  /// Hands over all points, up to `batch` at a time, so that memory does not grow with the mesh.
  /// Throws if there are none.
  void visit(std::size_t batch, const Visitor& visitor) const;

 private:
  struct Sample {
    double value;
    double weight;
    double cosine = 1;  ///< For angles.
    double sine = 0;
  };
  struct Axis {
    std::size_t place;
    std::vector<Sample> samples;
    double heaviest_after = 1;  ///< The largest factor that the later axes can give.
  };
  struct Walk;

  static std::vector<Sample> samples_of(const Parameter& parameter, double value,
                                        const Dispersity& dispersity);

  std::vector<double> values_;
  std::size_t own_count_;
  double cutoff_;
  std::vector<Axis> axes_;
  std::function<void()> poll_;
};

}  // namespace surefoot::scattering
