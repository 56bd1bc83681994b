#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot::scattering {

/// Arithmetic on named values, as a Tie has it.
class Formula {
 public:
  /// Throws, with the place, if it is not one. It may have 4096 characters and 64 levels.
  explicit Formula(std::string_view text);

  /// One for each mention.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// `values` are those of `names`.
  [[nodiscard]] double operator()(std::span<const double> values) const;

 private:
  /// Of a stack machine: it pushes a number or the next name's value, or applies a function.
  struct Step {
    bool is_name = false;
    double number = 0;
    double (*unary)(double) = nullptr;
    double (*binary)(double, double) = nullptr;
  };
  class Parser;

  std::vector<std::string> names_;
  std::vector<Step> steps_;
};

}  // namespace surefoot::scattering
