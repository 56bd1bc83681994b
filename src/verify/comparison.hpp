#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hal/analysis.hpp"

namespace surefoot::verify {

/// As shares of a buffer's largest finite magnitude.
struct Tolerances {
  double of_floats = 0;
  double of_doubles = 0;
};

struct ElementDifference {
  std::string place;  ///< "index 5", or "index 5, component 2".
  std::string value;
  std::string expected;
};

/// Compares the contents of one argument with those that the engine gave, which must outlive it.
/// Integers and data of no known type must be equal.
class BufferComparison {
 public:
  using Contents = std::span<const std::byte>;

  BufferComparison(Contents expected, ElementType element, const Tolerances& tolerances);

  [[nodiscard]] std::optional<ElementDifference> first_difference(Contents contents) const;

  /// Takes the result of a run with other rounding, and from then on lets real numbers differ by
  /// several times as much as they did in it. False if the kernel is ill-conditioned.
  [[nodiscard]] bool allow_for_rounding(Contents perturbed);

 private:
  [[nodiscard]] std::size_t components() const { return expected_.size() / element_.size; }
  [[nodiscard]] bool is_padding(std::size_t at) const { return element_.width == 3 && at % 4 == 3; }
  [[nodiscard]] double real(Contents contents, std::size_t at) const;
  [[nodiscard]] bool agrees(Contents contents, std::size_t at) const;
  [[nodiscard]] std::string text(Contents contents, std::size_t at) const;
  [[nodiscard]] std::string place(std::size_t at) const;

  Contents expected_;
  ElementType element_;
  double largest_ = 0;
  double tolerance_ = 0;
  double spread_ = 0;            ///< The most that rounding has moved a number.
  bool near_special_ = false;    ///< Whether it has turned one into NaN or an infinity, or back.
  std::vector<bool> near_pole_;  ///< The components that rounding can move without bound.
};

}  // namespace surefoot::verify
