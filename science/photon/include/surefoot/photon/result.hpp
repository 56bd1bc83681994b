#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace surefoot::photon {

struct Estimate {
  double value = 0;
  double error = 0;  ///< The standard error. NaN for a single photon.

  bool operator==(const Estimate&) const = default;
};

/// Light that crosses a surface several times counts each time.
struct SurfaceResult {
  std::string name;
  Estimate entering;
  Estimate leaving;
};

/// A layer or a solid.
struct RegionResult {
  std::string name;
  Estimate absorbed;       ///< In its own material, not in the solids inside it.
  Estimate reflectance;    ///< All that leaves it heading back.
  Estimate transmittance;  ///< All that leaves it heading on.
  std::vector<SurfaceResult> surfaces;
};

struct Profile {
  double start = 0;
  double step = 0;
  std::vector<Estimate> density;  ///< For each bin: per cm, cm^2 or steradian.
  Estimate outside;               ///< The fraction that falls in no bin.
};

/// The fraction of the beam in each pair of bins, with the radius varying slowest. As in MCML, the
/// last radius and the last depth also hold all that lies in no bin.
struct JointProfiles {
  std::vector<double> absorbed_by_radius_and_depth;
  std::vector<double> reflectance_by_radius_and_angle;
  std::vector<double> transmittance_by_radius_and_angle;
};

/// All in fractions of the beam. "On" is the way that the beam goes through the layers, or without
/// layers the source's direction, and "back" is the opposite.
struct Result {
  std::uint64_t photons = 0;

  Estimate specular;  ///< It escapes back, and was never in a medium that absorbs or scatters.
  Estimate diffuse_reflectance;  ///< All else that escapes back.
  Estimate absorbed;
  Estimate transmittance;  ///< It escapes on.
  Estimate trapped;        ///< Given up after Scene::max_steps, or 10,000 surfaces in a row.
  Estimate leaked;         ///< Found outside the mesh that it should have been in.
  /// What roulette took less what it gave, which tends to 0. With it, the fractions add up to 1.
  Estimate roulette;

  std::vector<RegionResult> layers;
  std::vector<RegionResult> solids;
  Estimate absorbed_by_world;

  Profile absorbed_by_depth;
  Profile reflectance_by_radius;  ///< Diffuse, at the last point that the light touched.
  Profile transmittance_by_radius;
  Profile reflectance_by_angle;  ///< In degrees.
  Profile transmittance_by_angle;

  /// Per cm^2, for each of the grid's cells, with z varying fastest.
  std::vector<float> fluence;

  JointProfiles joint;  ///< If the scene's profiles ask for them.
};

}  // namespace surefoot::photon
