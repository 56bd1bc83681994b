#include "gauss.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "reject.hpp"

namespace surefoot::scattering {
namespace {

/// A multiple of P_n(cos angle), and its derivative by the angle.
struct Legendre {
  double value;
  double slope;
};

/// Costs n steps. It carries differences, which stay accurate near the pole.
Legendre legendre_by_recurrence(std::size_t degree, double angle) {
  const double below_one = 2 * std::pow(std::sin(angle / 2), 2);
  double value = 1;
  double rise = 0;
  for (std::size_t i = 0; i < degree; ++i) {
    const auto k = static_cast<double>(i);
    const double share = 1 / (k + 1);
    rise = k * share * rise - (2 * k + 1) * share * below_one * value;
    value += rise;
  }
  return {value, static_cast<double>(degree) * (rise - below_one * value) / std::sin(angle)};
}

/// Stieltjes's series, without its constant factor. It is exact to rounding for n sin(angle) > 30.
Legendre legendre_by_series(double n, double angle) {
  const double sine = std::sin(angle);
  const double cotangent = std::cos(angle) / sine;
  const std::complex<double> step(0.5, -0.5 * cotangent);
  std::complex<double> term =
      std::polar(1 / std::sqrt(2 * sine), (n + 0.5) * angle - std::numbers::pi / 4);
  Legendre sum{0, 0};
  for (int m = 0; m < 40 && std::norm(term) * sine > 1e-34; ++m) {
    const double half = m + 0.5;
    sum.value += term.real();
    sum.slope -= (n + half) * term.imag() + half * cotangent * term.real();
    term *= step * (half * half / ((m + 1) * (n + half + 1)));
  }
  return sum;
}

void append_gauss_rule(std::size_t count, std::vector<double>& numbers) {
  const double n = 2 * static_cast<double>(count);
  double factor = 4 / std::numbers::pi;
  for (std::size_t j = 1; j <= 2 * count; ++j) factor /= 1 + 0.5 / static_cast<double>(j);

  for (std::size_t k = 0; k < count; ++k) {
    double angle = (static_cast<double>(k) + 0.75) * std::numbers::pi / (n + 0.5);
    angle += 1 / (8 * (n + 0.5) * (n + 0.5) * std::tan(angle));
    const bool by_series = n * std::sin(angle) > 30;
    double slope = 0;
    for (int newton = 0; newton < 6; ++newton) {
      const Legendre p =
          by_series ? legendre_by_series(n, angle) : legendre_by_recurrence(2 * count, angle);
      const double change = p.value / p.slope;
      angle -= change;
      // The slope at the new angle, from Legendre's equation.
      slope = p.slope * (1 + change / std::tan(angle)) * (by_series ? factor : 1);
      if (std::abs(change) * n < 1e-8) break;
    }
    numbers.insert(numbers.end(), {std::cos(angle), std::sin(angle), 2 / (slope * slope)});
  }
}

}  // namespace

QuadratureRule gauss_legendre(std::size_t count) {
  std::vector<double> half;
  append_gauss_rule(count / 2, half);
  QuadratureRule rule(count);
  for (std::size_t i = 0; i < count / 2; ++i) {
    rule[i] = {-half[3 * i], half[3 * i + 2]};
    rule[count - 1 - i] = {half[3 * i], half[3 * i + 2]};
  }
  return rule;
}

// On a sphere of radius q, the intensity has no harmonics much beyond the degree `reach`, and n
// nodes are exact below the degree 4n. The margin covers the decay past that edge.
double nodes_for(double reach) {
  return std::floor((reach + 3 * std::sqrt(reach) + 13) / 4);
}

void reject_reach() {
  reject(
      "the particle is too large to average over orientations at this q: q times its diameter may "
      "be up to 1e6, or 3e4 if it is wide along three unequal axes");
}

GaussLadder::Rule GaussLadder::rule(std::size_t nodes) {
  Rule rule{0, 4};
  for (unsigned level = 0;; ++level) {
    if (numbers_.size() == 3 * rule.first) append_gauss_rule(rule.count, numbers_);
    if (rule.count >= nodes) return rule;
    rule.first += rule.count;
    rule.count += std::size_t{1} << (level / 4);
  }
}

}  // namespace surefoot::scattering
