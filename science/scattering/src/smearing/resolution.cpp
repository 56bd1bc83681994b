#include "smearing/resolution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace surefoot::scattering {
namespace {

// The Gaussian's range in NIST's and SasView's smearing.
constexpr double sigmas_below = 2.5;
constexpr double sigmas_above = 3;

/// Appends `rule` for the variable t from `from` to `to`. `node_at(t)` gives |q| and the density.
template <typename Function>
void append_piece(QuadratureRule& result, const QuadratureRule& rule, double from, double to,
                  const Function& node_at) {
  if (!(from < to)) return;
  const double half = (to - from) / 2;
  for (const QuadratureNode& node : rule) {
    const QuadratureNode mapped = node_at(from + half * (1 + node.x));
    result.push_back({mapped.x, mapped.weight * node.weight * half});
  }
}

/// The side of a right triangle, or 0 if the hypotenuse is too short.
double other_side(double hypotenuse, double side) {
  return std::sqrt(std::max((hypotenuse - side) * (hypotenuse + side), 0.0));
}

}  // namespace

Resolution::Resolution(const Points& points, std::size_t index) : q_(points.q[index]) {
  const auto significant = [&](const std::vector<double>& column) {
    return column.empty() || column[index] <= 1e-8 * q_ + 1e-30 ? 0 : column[index];
  };
  sigma_ = significant(points.dq);
  length_ = significant(points.slit_length);
  width_ = significant(points.slit_width);
  if (length_ < 1e-5 * q_) length_ = 0;  // It changes |q| only in second order.
}

double Resolution::lowest() const {
  return std::max(q_ - sigmas_below * sigma_ - width_, 0.0);
}

double Resolution::highest() const {
  return std::hypot(q_ + sigmas_above * sigma_ + width_, length_);
}

/// The slit is the rectangle of x within `width_` of q, and y from 0 to `length_`.
double Resolution::angle_within_slit(double radius) const {
  const auto angle_of = [&](double x) { return std::atan2(other_side(radius, x), x); };
  const double first = angle_of(q_ + width_);
  const double last = angle_of(q_ - width_);
  const double top = std::atan2(length_, other_side(radius, length_));
  return std::max(std::min(last, top) - first, 0.0) +
         std::max(last - std::max(first, std::numbers::pi - top), 0.0);
}

QuadratureRule Resolution::quadrature(double from, double to, const QuadratureRule& rule) const {
  QuadratureRule result;
  if (length_ == 0) {
    // A pinhole, or a slit's width alone. The part below 0 is folded back.
    const double low = q_ - sigmas_below * sigma_ - width_;
    const double high = q_ + sigmas_above * sigma_ + width_;
    const auto node_at = [&](double q) -> QuadratureNode {
      return {std::abs(q), sigma_ > 0 ? std::exp(-0.5 * std::pow((q - q_) / sigma_, 2)) : 1};
    };
    append_piece(result, rule, std::max(from, low), std::min(to, high), node_at);
    append_piece(result, rule, std::max(-to, low), -from, node_at);
    return result;
  }
  if (width_ == 0) {
    append_piece(result, rule, other_side(from, q_), std::min(other_side(to, q_), length_),
                 [&](double y) -> QuadratureNode { return {std::sqrt(q_ * q_ + y * y), 1}; });
    return result;
  }

  // The density has a square-root singularity wherever a circle of that |q| meets a side or corner
  // of the slit, which |q| = start + t^2 removes. The further cuts follow its decay from the sides.
  const double near = std::abs(q_ - width_);
  const double far = q_ + width_;
  std::vector<double> cuts{lowest(), near, far, length_, std::hypot(near, length_), highest()};
  for (double step = 32 * width_; far + step < highest(); step *= 32) cuts.push_back(far + step);
  std::ranges::sort(cuts);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    const double start = cuts[i];
    const double end = std::min(to, cuts[i + 1]);
    if (start < lowest() || end <= start) continue;
    append_piece(result, rule, std::sqrt(std::max(from - start, 0.0)), std::sqrt(end - start),
                 [&](double t) -> QuadratureNode {
                   const double radius = start + t * t;
                   return {radius, 2 * t * radius * angle_within_slit(radius)};
                 });
  }
  return result;
}

}  // namespace surefoot::scattering
