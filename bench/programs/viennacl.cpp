// ViennaCL solves Poisson's equation by conjugate gradients, and multiplies dense matrices.

#define VIENNACL_WITH_OPENCL

#include <cmath>
#include <map>
#include <vector>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

#include "harness/serve.hpp"

namespace bench {
namespace {

using SparseRows = std::vector<std::map<unsigned, double>>;
using DenseRows = std::vector<std::vector<float>>;

/// Shifted, so that the number of iterations does not grow with the side.
SparseRows laplacian(unsigned side) {
  SparseRows rows(std::size_t{side} * side);
  for (unsigned at = 0; at < rows.size(); ++at) {
    rows[at][at] = 4.2;
    if (at % side != 0) rows[at][at - 1] = rows[at - 1][at] = -1;
    if (at >= side) rows[at][at - side] = rows[at - side][at] = -1;
  }
  return rows;
}

void solve(double scale) {
  const SparseRows rows = laplacian(scaled(256, std::sqrt(scale)));
  std::vector<double> load(rows.size());
  for (std::size_t at = 0; at < load.size(); ++at) load[at] = std::sin(static_cast<double>(at));
  viennacl::compressed_matrix<double> matrix(rows.size(), rows.size());
  viennacl::vector<double> right(rows.size());
  viennacl::copy(rows, matrix);
  viennacl::fast_copy(load, right);
  std::vector<double> solution(rows.size());
  const auto step = [&] {
    const viennacl::linalg::cg_tag method(1e-6, 200);
    viennacl::fast_copy(viennacl::linalg::solve(matrix, right, method), solution);
  };
  const auto check = [&] {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      double residual = load[at];
      for (const auto& [column, entry] : rows[at]) residual -= entry * solution[column];
      require(std::abs(residual) < 1e-3, "the solution is wrong");
    }
  };
  serve({.step = step, .check = check});
}

void multiply(double scale) {
  const std::size_t side = scaled(384, std::cbrt(scale));
  DenseRows rows(side, std::vector<float>(side));
  for (std::size_t at = 0; at < side * side; ++at)
    rows[at / side][at % side] = static_cast<float>(at * at % 7);
  viennacl::matrix<float> matrix(side, side);
  viennacl::matrix<float> square(side, side);
  viennacl::matrix<float> result(side, side);
  viennacl::copy(rows, matrix);
  const auto step = [&] {
    square = viennacl::linalg::prod(matrix, matrix);
    result = viennacl::linalg::prod(matrix, viennacl::trans(matrix));
    result += 2.0F * square;
    viennacl::backend::finish();
  };
  const auto check = [&] {
    DenseRows found = rows;
    viennacl::copy(result, found);
    for (std::size_t at = 0; at < side * side; ++at) {
      const std::size_t i = at / side;
      const std::size_t j = at % side;
      float sum = 0;
      for (std::size_t k = 0; k < side; ++k) sum += rows[i][k] * (rows[j][k] + 2 * rows[k][j]);
      require(found[i][j] == sum, "the product is wrong");
    }
  };
  serve({.step = step, .check = check});
}

const Registration viennacl_jobs[] = {
    Job{"viennacl-sparse", "ViennaCL, conjugate gradients on 65,536 unknowns", solve},
    Job{"viennacl-dense", "ViennaCL, two products of 384 × 384 matrices", multiply},
};

}  // namespace
}  // namespace bench
