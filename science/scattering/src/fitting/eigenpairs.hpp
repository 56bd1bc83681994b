#pragma once

// All that uses Eigen, whose headers are slow to compile.

#include <vector>

namespace surefoot::scattering {

using Matrix = std::vector<std::vector<double>>;

struct Eigenpair {
  double value;
  std::vector<double> vector;
};

[[nodiscard]] std::vector<Eigenpair> eigenpairs(const Matrix& symmetric);

}  // namespace surefoot::scattering
