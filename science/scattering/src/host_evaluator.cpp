#include <cmath>
#include <numbers>

#include "evaluator.hpp"
#include "gauss.hpp"

namespace surefoot::scattering {
namespace {

class HostEvaluator final : public Evaluator {
 public:
  explicit HostEvaluator(const Component& component)
      : component_(component), host_(component.host) {}

  void set_points(const Points& points) override { points_ = points; }

  Sums sum(const Mesh& mesh, SumRequest request) override {
    const std::size_t own = component_.table.parameters.size();
    const std::size_t length = Mesh::point_length(own, !points_.qy.empty());
    Sums sums{std::vector<double>(points_.q.size()), std::vector<double>(points_.q.size())};
    mesh.visit(1024, [&](Values batch) {
      for (; !batch.empty(); batch = batch.subspan(length)) {
        const double weight = batch[0];
        const Values values = batch.subspan(1, own);
        const double volume = host_.volume ? host_.volume(values) : 1;
        sums.weight += weight;
        sums.volume += weight * volume;
        sums.outer_volume += weight * (host_.outer_volume ? host_.outer_volume(values) : volume);
        if (request.radius_mode > 0) {
          sums.radius += weight * host_.effective_radius(request.radius_mode, values);
        }
        for (std::size_t i = 0; i < points_.q.size(); ++i) {
          const Mean mean = at_point(i, values, batch.subspan(1 + own), request.finer);
          sums.intensity[i] += weight * mean.intensity;
          sums.amplitude[i] += weight * mean.amplitude;
        }
      }
    });
    return sums;
  }

 private:
  using Values = HostFunctions::Values;
  struct Mean {
    double intensity = 0;
    double amplitude = 0;
  };

  [[nodiscard]] Mean along(Direction q, Values values) const {
    const double value = host_.value(q, values);
    if (!component_.has_amplitude()) return {value, 0};
    return {1e-4 * value * value, 1e-2 * value};
  }

  Mean at_point(std::size_t i, Values values, Values axes, bool finer) {
    const double q = points_.q[i];
    if (component_.angle_count() == 0) return along({.c = q}, values);
    if (points_.qy.empty()) return average(q, values, finer);
    const double qy = points_.qy[i];
    Direction own{axes[0] * q + axes[1] * qy, axes[2] * q + axes[3] * qy,
                  axes[4] * q + axes[5] * qy};
    if (component_.table.shape == Shape::axial) own = {std::hypot(own.a, own.b), 0, own.c};
    return along(own, values);
  }

  Mean average(double q, Values values, bool finer) {
    const bool axial = component_.table.shape == Shape::axial;
    const double needed = nodes_for(q * host_.diameter(values) * (finer ? 2 : 1));
    if (std::isnan(needed)) return {needed, needed};
    const double azimuths = axial ? 1 : needed;
    if (needed > most_polar_nodes || needed * azimuths > most_directions) reject_reach();
    const auto [first, count] = ladder_.rule(static_cast<std::size_t>(needed));

    Mean mean;
    for (int j = 0; j < azimuths; ++j) {
      const double azimuth = axial ? 0 : (j + 0.5) * std::numbers::pi / (2 * azimuths);
      const double qa = q * std::cos(azimuth);
      const double qb = q * std::sin(azimuth);
      for (std::size_t i = first; i < first + count; ++i) {
        const double* const node = &ladder_.numbers()[3 * i];
        const Mean term = along({qa * node[1], qb * node[1], q * node[0]}, values);
        mean.intensity += node[2] * term.intensity;
        mean.amplitude += node[2] * term.amplitude;
      }
    }
    return {mean.intensity / azimuths, mean.amplitude / azimuths};
  }

  const Component& component_;
  const HostFunctions& host_;
  Points points_;
  GaussLadder ladder_;
};

}  // namespace

std::unique_ptr<Evaluator> make_host_evaluator(const Component& component) {
  return std::make_unique<HostEvaluator>(component);
}

}  // namespace surefoot::scattering
