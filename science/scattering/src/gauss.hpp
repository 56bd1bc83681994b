#pragma once

// Gauss-Legendre rules for the mean over directions of a function that is even in the cosine of the
// polar angle. A rule of n nodes is the positive half of the usual one of 2n.

#include <cstddef>
#include <vector>

namespace surefoot::scattering {

inline constexpr std::size_t most_polar_nodes = std::size_t{1} << 18;
inline constexpr std::size_t most_directions = std::size_t{1} << 26;

/// The nodes, polar or in azimuth, that resolve a particle whose diameter times q is `reach`.
[[nodiscard]] double nodes_for(double reach);

/// Throws that an average needs more nodes than the limits above.
[[noreturn]] void reject_reach();

struct QuadratureNode {
  double x;
  double weight;
};
using QuadratureRule = std::vector<QuadratureNode>;

/// The whole rule on -1 to 1, in rising order. `count` is even.
[[nodiscard]] QuadratureRule gauss_legendre(std::size_t count);

/// Rules of 4, 5, 6, 7, 8, 10, 12, 14, 16, 20... nodes, one after the other. A node is three
/// numbers: the cosine, the sine and the weight. Each rule's weights add up to 1.
class GaussLadder {
 public:
  struct Rule {
    std::size_t first;  ///< In nodes.
    std::size_t count;
  };

  /// The smallest rule of at least `nodes`, which is computed if it is new.
  Rule rule(std::size_t nodes);

  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<double> numbers_;
};

}  // namespace surefoot::scattering
