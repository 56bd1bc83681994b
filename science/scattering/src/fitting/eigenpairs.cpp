#include "fitting/eigenpairs.hpp"

#include <Eigen/Eigenvalues>

namespace surefoot::scattering {

std::vector<Eigenpair> eigenpairs(const Matrix& symmetric) {
  const auto count = static_cast<Eigen::Index>(symmetric.size());
  Eigen::MatrixXd matrix(count, count);
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index j = 0; j < count; ++j) matrix(i, j) = symmetric[i][j];
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  std::vector<Eigenpair> pairs;
  pairs.reserve(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const double* const vector = &solver.eigenvectors()(0, i);
    pairs.push_back({solver.eigenvalues()[i], {vector, vector + count}});
  }
  return pairs;
}

}  // namespace surefoot::scattering
