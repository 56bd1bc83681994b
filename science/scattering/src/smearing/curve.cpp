// Adaptive product integration. The model is expanded in Legendre polynomials on panels of q that
// all points share, and each point's resolution function is integrated against the polynomials. A
// panel is halved while the end of its series still matters to some point.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "reject.hpp"
#include "smearing/resolution.hpp"
#include "smearing/smearing.hpp"

namespace surefoot::scattering {
namespace {

constexpr std::size_t panel_order = 32;
constexpr std::size_t most_panel_nodes = std::size_t{1} << 24;
constexpr std::size_t most_overlaps = std::size_t{1} << 22;  // 1 GiB of moments.
constexpr int most_halvings = 40;

using Series = std::array<double, panel_order>;

/// Adds `weight` times each Legendre polynomial at x.
void add_legendre(Series& sums, double x, double weight) {
  double previous = 0;
  double current = weight;
#pragma GCC unroll 32
  for (std::size_t k = 0; k < panel_order; ++k) {
    sums[k] += current;
    const auto n = static_cast<double>(k);
    const double next = (2 * n + 1) / (n + 1) * x * current - n / (n + 1) * previous;
    previous = current;
    current = next;
  }
}

struct Panel {
  /// The integrals of one point's resolution function times each polynomial.
  struct Overlap {
    std::size_t point;
    Series moments;
  };

  [[nodiscard]] double at(double x) const { return from + (to - from) * (1 + x) / 2; }

  double from;
  double to;
  std::vector<Overlap> overlaps = {};
  std::vector<Panel> halves = {};  ///< Kept once made, since a fit needs them again and again.
};

double truncation_error(const Series& series) {
  return std::abs(series.end()[-1]) + std::abs(series.end()[-2]);
}

class CurveSmearing final : public Smearing {
 public:
  CurveSmearing(const Points& points, Precision precision)
      : tolerance_(precision == Precision::float32 ? 2e-5 : 1e-7),
        rule_(gauss_legendre(panel_order)),
        masses_(points.q.size()) {
    for (const QuadratureNode& node : rule_) {
      Series& column = transform_.emplace_back();
      add_legendre(column, node.x, node.weight);
      for (std::size_t k = 0; k < panel_order; ++k) column[k] *= static_cast<double>(k) + 0.5;
    }
    for (std::size_t i = 0; i < points.q.size(); ++i) {
      (resolutions_.emplace_back(points, i).is_sharp() ? sharp_ : smeared_).push_back(i);
    }
    for (const std::size_t point : sharp_) masses_[point] = 1;
    if (!smeared_.empty()) make_roots();
  }

  std::vector<double> integrate(const Integrand& integrand, double background) override {
    if (overlap_count_ > root_overlap_count_ + most_overlaps / 4) {
      for (Panel& root : roots_) root.halves.clear();
      overlap_count_ = root_overlap_count_;
    }
    std::vector<double> sums(resolutions_.size());
    std::vector<Panel*> open;
    open.reserve(roots_.size());
    for (Panel& root : roots_) open.push_back(&root);
    Points nodes = nodes_of(open);
    for (const std::size_t point : sharp_) nodes.q.push_back(resolutions_[point].centre());
    std::vector<double> values = integrand(nodes);
    for (std::size_t i = 0; i < sharp_.size(); ++i) {
      sums[sharp_[i]] = values[open.size() * panel_order + i];
    }

    for (int depth = 0;; ++depth) {
      open = settle(open, values, depth < most_halvings, std::abs(background), sums);
      if (open.empty()) break;
      values = integrand(nodes_of(open));
    }
    std::ranges::transform(sums, masses_, sums.begin(), std::divides());
    return sums;
  }

 private:
  /// Panels double in size from the beam stop on, but hold no more points than they have nodes,
  /// so that no feature which the data can show falls between nodes.
  [[nodiscard]] std::vector<double> root_edges() const {
    std::vector<double> centres;
    double smallest = unbounded;
    double highest = 0;
    for (const std::size_t point : smeared_) {
      const Resolution& resolution = resolutions_[point];
      centres.push_back(resolution.centre());
      smallest = std::min(smallest, centres.back() > 0 ? centres.back() : resolution.highest());
      highest = std::max(highest, resolution.highest());
    }
    std::ranges::sort(centres);
    centres.erase(std::unique(centres.begin(), centres.end()), centres.end());

    std::vector<double> edges{0, 0.02 * smallest};
    while (edges.back() < highest) {
      const double from = edges.back();
      const auto first = std::ranges::upper_bound(centres, from);
      const bool crowded = centres.end() - first > std::ptrdiff_t{panel_order};
      edges.push_back(std::min(2 * from, crowded ? first[panel_order] : unbounded));
    }
    return edges;
  }

  void make_roots() {
    const std::vector<double> edges = root_edges();
    std::vector<std::vector<std::size_t>> members(edges.size() - 1);
    std::size_t count = 0;
    for (const std::size_t point : smeared_) {
      const Resolution& resolution = resolutions_[point];
      std::size_t i = std::ranges::upper_bound(edges, resolution.lowest()) - edges.begin() - 1;
      for (; edges[i] < resolution.highest(); ++i, ++count) members[i].push_back(point);
      if (count > most_overlaps) {
        reject("smearing these points takes over 2^27 weights: bin the data more coarsely");
      }
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (members[i].empty()) continue;
      double from = edges[i + 1];
      double to = edges[i];
      for (const std::size_t point : members[i]) {
        from = std::min(from, std::max(edges[i], resolutions_[point].lowest()));
        to = std::max(to, std::min(edges[i + 1], resolutions_[point].highest()));
      }
      Panel& root = roots_.emplace_back(Panel{from, to});
      for (const std::size_t point : members[i]) add_overlap(root, point);
      for (const auto& [point, moments] : root.overlaps) masses_[point] += moments[0];
    }
    root_overlap_count_ = overlap_count_;
  }

  void add_overlap(Panel& panel, std::size_t point) {
    const QuadratureRule nodes = resolutions_[point].quadrature(panel.from, panel.to, rule_);
    if (nodes.empty()) return;
    if (++overlap_count_ > most_overlaps) reject_oscillation();
    Series& moments = panel.overlaps.emplace_back(Panel::Overlap{point, {}}).moments;
    const double scale = 2 / (panel.to - panel.from);
    for (const auto& [q, weight] : nodes) {
      add_legendre(moments, (q - panel.from) * scale - 1, weight);
    }
  }

  void halve(Panel& panel) {
    std::vector<Panel> halves{{panel.from, panel.at(0)}, {panel.at(0), panel.to}};
    for (Panel& half : halves) {
      for (const Panel::Overlap& overlap : panel.overlaps) add_overlap(half, overlap.point);
    }
    std::erase_if(halves, [](const Panel& half) { return half.overlaps.empty(); });
    panel.halves = std::move(halves);
  }

  [[noreturn]] static void reject_oscillation() {
    reject("the model oscillates too fast to be smeared: its size is too large for this q");
  }

  [[nodiscard]] Points nodes_of(const std::vector<Panel*>& panels) const {
    if (panels.size() > most_panel_nodes / panel_order) reject_oscillation();
    Points nodes;
    for (const Panel* panel : panels) {
      for (const QuadratureNode& node : rule_) nodes.q.push_back(panel->at(node.x));
    }
    return nodes;
  }

  [[nodiscard]] Series series_on(const Panel& panel, const double* values) const {
    Series series{};
    for (std::size_t j = 0; j < panel_order; ++j) {
      for (std::size_t k = 0; k < panel_order; ++k) series[k] += transform_[j][k] * values[j];
    }
    // A pole at 0 has no integral. It lies behind the beam stop, where the model is held constant.
    const bool has_pole = panel.from == 0 && &panel == roots_.data() &&
                          !(truncation_error(series) <= 1e-3 * std::abs(series[0]));
    return has_pole ? Series{values[panel_order - 1]} : series;
  }

  /// Adds the panels that are accurate enough to `sums`, and returns the halves of the others.
  std::vector<Panel*> settle(const std::vector<Panel*>& open, const std::vector<double>& values,
                             bool may_halve, double background, std::vector<double>& sums) {
    std::vector<Series> series(open.size());
    const auto add_to = [&](std::vector<double>& totals, std::size_t i) {
      for (const auto& [point, moments] : open[i]->overlaps) {
        totals[point] += std::inner_product(moments.begin(), moments.end(), series[i].begin(), 0.0);
      }
    };
    std::vector<double> estimates = sums;
    for (std::size_t i = 0; i < open.size(); ++i) {
      series[i] = series_on(*open[i], &values[i * panel_order]);
      add_to(estimates, i);
    }

    std::vector<Panel*> next;
    for (std::size_t i = 0; i < open.size(); ++i) {
      Panel& panel = *open[i];
      const double error = truncation_error(series[i]);
      const auto matters = [&](const Panel::Overlap& overlap) {
        const auto& [point, moments] = overlap;
        return error * moments[0] >
               tolerance_ * (std::abs(estimates[point]) + background * masses_[point]);
      };
      if (!may_halve || std::ranges::none_of(panel.overlaps, matters)) {
        add_to(sums, i);
        continue;
      }
      if (panel.halves.empty()) halve(panel);
      for (Panel& half : panel.halves) next.push_back(&half);
    }
    return next;
  }

  double tolerance_;
  QuadratureRule rule_;
  std::vector<Series> transform_;  ///< What each node's value adds to the series.
  std::vector<Resolution> resolutions_;
  std::vector<std::size_t> sharp_;
  std::vector<std::size_t> smeared_;
  std::vector<double> masses_;  ///< The integral of each resolution function.
  std::vector<Panel> roots_;
  std::size_t overlap_count_ = 0;
  std::size_t root_overlap_count_ = 0;
};

}  // namespace

std::unique_ptr<Smearing> make_curve_smearing(const Points& points, Precision precision) {
  return std::make_unique<CurveSmearing>(points, precision);
}

}  // namespace surefoot::scattering
