#pragma once

// Smearing integrates a model over each point's resolution function. Where the model is evaluated
// depends on the model's values, never on earlier calls, so results are reproducible.

#include <functional>
#include <memory>
#include <vector>

#include "surefoot/scattering/calculator.hpp"

namespace surefoot::scattering {

/// The unsmeared intensity, without the background, at points that have no resolution.
using Integrand = std::function<std::vector<double>(const Points&)>;

class Smearing {
 public:
  virtual ~Smearing() = default;
  /// `background` is not added. It only bounds the accuracy that is worth having.
  virtual std::vector<double> integrate(const Integrand& integrand, double background) = 0;
};

/// For I(q), through pinholes or slits.
std::unique_ptr<Smearing> make_curve_smearing(const Points& points, Precision precision);

/// For I(qx, qy). `isotropic` says that the model depends on |q| alone.
std::unique_ptr<Smearing> make_map_smearing(const Points& points, bool isotropic);

}  // namespace surefoot::scattering
