#pragma once

#include <memory>
#include <vector>

#include "component.hpp"
#include "mesh.hpp"
#include "surefoot/context.hpp"
#include "surefoot/scattering/calculator.hpp"

namespace surefoot::scattering {

/// Sums over a mesh, each term times its weight.
struct Sums {
  std::vector<double> intensity;  ///< F^2, in 1/cm times Å^3; or the curve, or S.
  std::vector<double> amplitude;  ///< F, in the root of that unit, if it was asked for.
  double weight = 0;
  double volume = 0;
  double outer_volume = 0;
  double radius = 0;
};

struct SumRequest {
  bool amplitude = false;
  int radius_mode = 0;
  bool finer = false;  ///< Averages with the rules for twice the diameter.
};

/// Computes one component.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  /// Call it before `sum`. The points have a qy if the evaluator is oriented, and only then.
  virtual void set_points(const Points& points) = 0;
  virtual Sums sum(const Mesh& mesh, SumRequest request) = 0;
};

/// The component must outlive its evaluator. `oriented` asks for I(qx, qy) of a component with
/// angles, whose meshes then have them too.
std::unique_ptr<Evaluator> make_host_evaluator(const Component& component);
std::unique_ptr<Evaluator> make_device_evaluator(const Context& context, const Component& component,
                                                 bool oriented, Precision precision);

}  // namespace surefoot::scattering
