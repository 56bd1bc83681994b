#pragma once

#include <cstddef>
#include <vector>

#include "gauss.hpp"
#include "surefoot/scattering/calculator.hpp"

namespace surefoot::scattering {

/// One point's resolution function, as an unnormalised density over |q|.
class Resolution {
 public:
  Resolution(const Points& points, std::size_t index);

  /// Whether it is too narrow to matter.
  [[nodiscard]] bool is_sharp() const { return sigma_ == 0 && length_ == 0 && width_ == 0; }
  [[nodiscard]] double centre() const { return q_; }
  /// The density is 0 outside these.
  [[nodiscard]] double lowest() const;
  [[nodiscard]] double highest() const;

  /// A rule for the integral of a smooth function times the density, from `from` to `to`. `rule` is
  /// applied to each piece on which the density is smooth.
  [[nodiscard]] QuadratureRule quadrature(double from, double to, const QuadratureRule& rule) const;

 private:
  [[nodiscard]] double angle_within_slit(double radius) const;

  double q_;
  double sigma_ = 0;
  double length_ = 0;
  double width_ = 0;
};

}  // namespace surefoot::scattering
