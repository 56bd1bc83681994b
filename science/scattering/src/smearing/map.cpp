// Each pixel is integrated over its ellipse of resolution by a polar rule, which is refined until
// two in a row agree.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "gauss.hpp"
#include "reject.hpp"
#include "smearing/smearing.hpp"

namespace surefoot::scattering {
namespace {

constexpr double ellipse_sigmas = 3;  // As in SasView.
/// The rules converge so fast that the finer of two which agree this well is far more accurate.
constexpr double rules_agree_within = 3e-4;
constexpr std::size_t samples_in_batch = std::size_t{1} << 18;

struct PolarOrder {
  std::size_t rings;
  std::size_t spokes;
};
constexpr std::array<PolarOrder, 10> polar_orders{{{4, 8},
                                                   {6, 14},
                                                   {8, 24},
                                                   {12, 40},
                                                   {16, 56},
                                                   {24, 88},
                                                   {32, 120},
                                                   {48, 184},
                                                   {64, 248},
                                                   {96, 376}}};

/// In sigmas from the pixel's centre, along q and across it.
struct Offset {
  double along;
  double across;
  double weight;
};

/// `mirrored` leaves out the half that equals the other. The weights add up to 1.
std::vector<Offset> polar_rule(PolarOrder order, bool mirrored) {
  std::vector<Offset> offsets;
  double total = 0;
  // The mean over a ring is a smooth function of the square of its radius.
  for (const QuadratureNode& ring : gauss_legendre(order.rings)) {
    const double radius = ellipse_sigmas * std::sqrt((1 + ring.x) / 2);
    const double weight = ring.weight * std::exp(-radius * radius / 2);
    for (std::size_t spoke = 0; spoke < order.spokes / (mirrored ? 2 : 1); ++spoke) {
      const double angle =
          std::numbers::pi * static_cast<double>(2 * spoke + 1) / static_cast<double>(order.spokes);
      offsets.push_back({radius * std::cos(angle), radius * std::sin(angle), weight});
      total += weight;
    }
  }
  for (Offset& offset : offsets) offset.weight /= total;
  return offsets;
}

class MapSmearing final : public Smearing {
 public:
  MapSmearing(Points points, bool isotropic) : points_(std::move(points)), isotropic_(isotropic) {}

  std::vector<double> integrate(const Integrand& integrand, double background) override {
    std::vector<std::size_t> open(points_.q.size());
    std::iota(open.begin(), open.end(), 0);
    std::vector<double> results = apply(polar_orders[0], open, integrand);
    for (const PolarOrder order : std::span(polar_orders).subspan(1)) {
      const std::vector<double> finer = apply(order, open, integrand);
      std::vector<std::size_t> unsettled;
      for (std::size_t i = 0; i < open.size(); ++i) {
        const double change = std::abs(std::exchange(results[open[i]], finer[i]) - finer[i]);
        if (change > rules_agree_within * (std::abs(finer[i]) + std::abs(background))) {
          unsettled.push_back(open[i]);
        }
      }
      open = std::move(unsettled);
      if (open.empty()) break;
    }
    // A pole at 0 has no integral, so pixels at the beam keep the finest rule's value.
    if (!std::ranges::all_of(open, [&](std::size_t pixel) { return touches_beam(pixel); })) {
      reject("the model oscillates too fast to be smeared: its size is too large for this dq");
    }
    return results;
  }

 private:
  [[nodiscard]] bool touches_beam(std::size_t pixel) const {
    return std::hypot(points_.q[pixel], points_.qy[pixel]) <=
           1.1 * ellipse_sigmas * points_.dq[pixel];
  }

  void append_samples(std::size_t pixel, const std::vector<Offset>& rule, Points& samples) const {
    const double x = points_.q[pixel];
    const double y = points_.qy[pixel];
    const double length = std::hypot(x, y);
    const double cosine = length > 0 ? x / length : 1;
    const double sine = length > 0 ? y / length : 0;
    for (const Offset& offset : rule) {
      const double along = length + offset.along * points_.dq[pixel];
      const double across = offset.across * points_.dq_across[pixel];
      if (isotropic_) {
        samples.q.push_back(std::sqrt(along * along + across * across));
      } else {
        samples.q.push_back(along * cosine - across * sine);
        samples.qy.push_back(along * sine + across * cosine);
      }
    }
  }

  [[nodiscard]] std::vector<double> apply(PolarOrder order, std::span<const std::size_t> pixels,
                                          const Integrand& integrand) const {
    const std::vector<Offset> rule = polar_rule(order, isotropic_);
    std::vector<double> means;
    while (!pixels.empty()) {
      const auto batch = pixels.first(std::min(pixels.size(), samples_in_batch / rule.size()));
      pixels = pixels.subspan(batch.size());
      Points samples;
      for (const std::size_t pixel : batch) append_samples(pixel, rule, samples);
      const std::vector<double> values = integrand(samples);
      for (auto value = values.begin(); value != values.end();) {
        double& mean = means.emplace_back();
        for (const Offset& offset : rule) mean += offset.weight * *value++;
      }
    }
    return means;
  }

  Points points_;
  bool isotropic_;
};

}  // namespace

std::unique_ptr<Smearing> make_map_smearing(const Points& points, bool isotropic) {
  return std::make_unique<MapSmearing>(points, isotropic);
}

}  // namespace surefoot::scattering
