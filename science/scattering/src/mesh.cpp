#include "mesh.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "common/numbers.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

constexpr double most_mesh_points = 1e10;
constexpr double radians_per_degree = std::numbers::pi / 180;

/// The logarithm of the density, but for a constant. It is -infinity outside the distribution.
double log_density(Distribution distribution, double x, double centre, double sigma) {
  const double ratio = x / centre;
  const double width = sigma / centre;
  switch (distribution) {
    case Distribution::gaussian:
      return -0.5 * std::pow((x - centre) / sigma, 2);
    case Distribution::rectangle:
      return std::abs(x - centre) <= std::numbers::sqrt3 * sigma ? 0 : -unbounded;
    case Distribution::lognormal:
      return ratio > 0 ? -0.5 * std::pow(std::log(ratio) / width, 2) - std::log(ratio) : -unbounded;
    case Distribution::schulz:
      return ratio > 0 ? (std::log(ratio) - (ratio - 1)) / (width * width) - std::log(ratio)
                       : -unbounded;
  }
  return -unbounded;
}

}  // namespace

/// The x and y in the laboratory of a particle's three axes.
struct ParticleAxes {
  static constexpr std::size_t a = 0, b = 1, c = 2;

  /// Turns the particle about its third axis, so that `from` moves towards `to`.
  void turn(std::size_t from, std::size_t to, double cosine, double sine) {
    for (std::size_t i = 0; i < 2; ++i) {
      const double old_from = xy[2 * from + i];
      xy[2 * from + i] = cosine * old_from + sine * xy[2 * to + i];
      xy[2 * to + i] = cosine * xy[2 * to + i] - sine * old_from;
    }
  }
  void turn(std::size_t from, std::size_t to, double degrees) {
    turn(from, to, std::cos(degrees * radians_per_degree), std::sin(degrees * radians_per_degree));
  }

  std::array<double, 6> xy{1, 0, 0, 1, 0, 0};
};

std::vector<Mesh::Sample> Mesh::samples_of(const Parameter& parameter, double value,
                                           const Dispersity& dispersity) {
  const bool is_angle = parameter.kind == Parameter::Kind::angle;
  const double centre = is_angle ? 0 : value;
  const double sigma = dispersity.width * (is_angle ? 1 : std::abs(value));
  const double reach = dispersity.sigma_count() * sigma;
  const std::size_t count = dispersity.point_count();
  const double step = 2 * reach / static_cast<double>(count - 1);

  std::vector<Sample> samples;
  double peak = -unbounded;
  for (std::size_t i = 0; i < count; ++i) {
    const double x =
        i + 1 == count ? centre + reach : centre - reach + static_cast<double>(i) * step;
    const double density = log_density(dispersity.distribution, x, centre, sigma);
    // A size that is 0 but for rounding is outside a distribution of positive sizes.
    const bool is_zero = !is_angle && std::abs(x) < 1e-10 * std::abs(centre) &&
                         (dispersity.distribution == Distribution::schulz ||
                          dispersity.distribution == Distribution::lognormal);
    if (x < parameter.lower || x > parameter.upper || is_zero || !std::isfinite(density)) continue;
    samples.push_back({x, density});
    peak = std::max(peak, density);
  }
  if (samples.empty()) {
    reject("no point of " + parameter.name + "'s distribution is within its range: raise " +
           parameter.name + "_pd_n, or lower " + parameter.name + "_pd_nsigma");
  }
  double total = 0;
  for (Sample& sample : samples) total += sample.weight = std::exp(sample.weight - peak);
  for (Sample& sample : samples) {
    sample.weight /= total;
    if (!is_angle) continue;
    sample.cosine = std::cos(sample.value * radians_per_degree);
    sample.sine = std::sin(sample.value * radians_per_degree);
    // Circles of latitude shrink towards the poles.
    if (parameter.name.ends_with("theta")) sample.weight *= std::abs(sample.cosine);
  }
  return samples;
}

Mesh::Mesh(std::span<const Parameter> parameters, std::span<const double> values,
           std::span<const Dispersity> dispersities, std::size_t angle_count, double cutoff)
    : values_(values.begin(), values.end()),
      own_count_(values.size() - angle_count),
      cutoff_(cutoff) {
  double size = 1;
  for (std::size_t place = 0; place < dispersities.size(); ++place) {
    const Dispersity& dispersity = dispersities[place];
    const bool has_sigma = place >= own_count_ || values[place] != 0;
    if (!dispersity.is_spread() || !has_sigma || dispersity.width < 1e-14) continue;
    axes_.push_back({place, samples_of(parameters[place], values[place], dispersity)});
    size *= static_cast<double>(axes_.back().samples.size());
    // Weights add up to 1, so fewer than 1 / cutoff of them can be above it.
    if (size > most_mesh_points && cutoff * most_mesh_points < 1) {
      reject("the dispersity mesh has over 1e10 points: use fewer, or a cutoff of 1e-10 or more");
    }
  }
  for (std::size_t i = axes_.size(); i > 1; --i) {
    axes_[i - 2].heaviest_after =
        axes_[i - 1].heaviest_after *
        std::ranges::max(axes_[i - 1].samples, {}, &Sample::weight).weight;
  }
}

struct Mesh::Walk {
  void descend(std::size_t depth, double weight) {
    if (depth == mesh.axes_.size()) return emit(weight);
    const Axis& axis = mesh.axes_[depth];
    for (const Sample& sample : axis.samples) {
      const double product = weight * sample.weight;
      if (product * axis.heaviest_after * (1 + 1e-12) <= mesh.cutoff_) continue;
      if (axis.place < mesh.own_count_) {
        own[axis.place] = sample.value;
      } else {
        jitter[axis.place - mesh.own_count_] = sample;
      }
      descend(depth + 1, product);
    }
  }

  void emit(double weight) {
    if (weight <= mesh.cutoff_) return;
    points.push_back(weight);
    points.insert(points.end(), own.begin(), own.end());
    if (mesh.values_.size() > mesh.own_count_) {
      const auto& [theta, phi, psi] = jitter;
      ParticleAxes axes = view;
      axes.turn(axes.b, axes.c, phi.cosine, phi.sine);
      axes.turn(axes.c, axes.a, theta.cosine, theta.sine);
      axes.turn(axes.a, axes.b, psi.cosine, psi.sine);
      points.insert(points.end(), axes.xy.begin(), axes.xy.end());
    }
    if (++count % batch == 0) flush();
  }

  void flush() {
    if (mesh.poll_) mesh.poll_();
    if (!points.empty()) visitor(points);
    points.clear();
  }

  const Mesh& mesh;
  std::size_t batch;
  const Visitor& visitor;
  std::vector<double> own;
  ParticleAxes view = {};
  std::array<Sample, 3> jitter = {};
  std::vector<double> points = {};
  std::size_t count = 0;
};

void Mesh::visit(std::size_t batch, const Visitor& visitor) const {
  const std::span<const double> own = std::span(values_).first(own_count_);
  Walk walk{*this, batch, visitor, {own.begin(), own.end()}};
  if (const auto angles = std::span(values_).subspan(own_count_); !angles.empty()) {
    ParticleAxes& view = walk.view;
    view.turn(view.a, view.b, angles[1]);
    view.turn(view.c, view.a, angles[0]);
    if (angles.size() > 2) view.turn(view.a, view.b, angles[2]);
  }
  walk.descend(0, 1);
  walk.flush();
  if (walk.count == 0) {
    reject("no point of the dispersity mesh has a weight above the cutoff of " +
           science::shortest(cutoff_));
  }
}

}  // namespace surefoot::scattering
