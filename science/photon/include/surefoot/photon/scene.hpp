#pragma once

// Lengths are in cm, and coefficients in 1/cm. Any one unit serves as well, if all use it.
//
// Most parts have an `origin`, such as "skin.toml:12", with which messages about them begin.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace surefoot::photon {

using Point = std::array<double, 3>;

struct Material {
  double mu_a = 0;  ///< Absorption coefficient.
  double mu_s = 0;  ///< Scattering coefficient.
  double g = 0;     ///< Mean cosine of the scattering angle.
  double n = 1;     ///< Refractive index.
  std::string origin = {};
};

/// Layers are unbounded in x and y, and are stacked from z = 0 towards greater z.
struct Layer {
  double thickness = 0;  ///< The last layer's may be infinite.
  Material material = {};
  std::string name = {};
  std::string origin = {};
};

struct Cuboid {
  Point size;
};

struct Sphere {
  double radius;
};

struct Ellipsoid {
  Point radii;
};

/// Along z.
struct Cylinder {
  double radius;
  double length;
};

/// One or more closed surfaces, which may bound cavities. Triangles may face either way, and
/// vertices at one point are taken to be one.
struct Mesh {
  struct Triangle {
    std::array<std::uint32_t, 3> vertices;
    std::optional<std::array<std::uint32_t, 3>> normals = {};
    std::uint32_t surface = 0;
    std::uint32_t line = 0;  ///< In the file `origin`, or 0.
  };

  std::vector<Point> vertices;
  std::vector<Triangle> triangles;
  std::vector<Point> normals = {};
  /// The names of the parts that are tallied apart. None means one part.
  std::vector<std::string> surfaces = {};
  /// Whether light meets normals that vary across each triangle. Those that a triangle lacks, or
  /// shares across a sharper edge, are averaged from its neighbours within `crease_degrees`.
  bool smooth = true;
  double crease_degrees = 40;
  std::string origin = {};
};

/// A solid displaces the layers, the solids before it in the scene, and any that wholly contain it.
struct Solid {
  std::variant<Cuboid, Sphere, Ellipsoid, Cylinder, Mesh> shape;
  Material material = {};
  Point position = {};          ///< Of its centre, or of a mesh's (0, 0, 0).
  Point rotation_degrees = {};  ///< About x, then y, then z, through `position`.
  std::string name = {};
  std::string origin = {};
};

/// Light starts evenly over a disc, and evenly in solid angle within a cone. With neither it is a
/// pencil beam, and a half-angle of 180 degrees is isotropic.
struct Source {
  Point position = {};
  Point direction = {0, 0, 1};
  double diameter = 0;
  double half_angle_degrees = 0;
  std::string origin = {};
};

/// A profile without bins is not tallied.
struct Profiles {
  double depth_start = 0;
  double depth_step = 0;
  std::size_t depth_bins = 0;
  double radial_step = 0;
  std::size_t radial_bins = 0;
  std::size_t angle_bins = 0;  ///< From 0 to 90 degrees.
  std::string origin = {};
  /// Also tallies by two of these at once, as MCML does. All three then need bins.
  bool joint = false;
};

/// The cells in which fluence is tallied.
struct Grid {
  Point low = {};
  Point high = {};
  std::array<std::size_t, 3> cells = {};
  /// Rings about the line through `low` along z, out to a radius of high[0] - low[0]. They count
  /// along the first axis; cells[1] must be 1, and high[1] is not used.
  bool rings = false;
  std::string origin = {};
};

struct Scene {
  std::vector<Layer> layers = {};
  std::vector<Solid> solids = {};
  Material above = {};  ///< Only the index of what lies above and below the layers counts.
  Material below = {};
  Material world = {};  ///< What surrounds the solids if there are no layers.
  Source source = {};
  Profiles profiles = {};
  std::optional<Grid> grid = {};
  /// A photon is given up as trapped after this many collisions and surfaces.
  std::uint32_t max_steps = 1'000'000;
};

/// Throws an Error that names the place of the first impossible value or faulty mesh.
void validate(const Scene& scene);

/// Bins that span where most of the light goes. The scene must be valid.
[[nodiscard]] Profiles fitting_profiles(const Scene& scene);
[[nodiscard]] Grid fitting_grid(const Scene& scene);

/// A sphere of 20 * 4^subdivisions triangles.
[[nodiscard]] Mesh icosphere(double radius, unsigned subdivisions);

}  // namespace surefoot::photon
