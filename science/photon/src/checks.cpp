#include "photon/src/checks.hpp"

#include <set>

#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "photon/src/vectors.hpp"
#include "surefoot/error.hpp"
#include "surefoot/log.hpp"

namespace surefoot::photon {
namespace {

// Within these, no product in the kernel leaves the range of a float.
constexpr double least_length = 1e-9;
constexpr double greatest_length = 1e9;

/// Checks the values of one part of a scene.
struct Part {
  Part(const std::string& origin, const std::string& what)
      : place(origin.empty() ? what : origin + ": " + what) {}

  void within(const std::string& name, double value, double least, double most) const {
    if (value >= least && value <= most) return;
    const std::string rule = value < 0 && least == 0   ? "cannot be negative"
                             : value <= 0 && least > 0 ? "must be positive"
                                                       : "must be from " + science::rounded(least) +
                                                             " to " + science::rounded(most);
    refuse(place, name + " is " + science::shortest(value) + ", but " + rule);
  }
  void size(const std::string& name, double value) const {
    within(name, value, least_length, greatest_length);
  }
  void sizes(const std::string& name, const Point& values) const {
    for (const double value : values) size("one of its " + name, value);
  }
  void point(const std::string& name, const Point& values) const {
    for (const double value : values)
      within("a coordinate of " + name, value, -greatest_length, greatest_length);
  }
  void count(const std::string& name, std::size_t value, std::size_t most) const {
    if (value <= most) return;
    refuse(place, "it has " + std::to_string(value) + " " + name + ", and the limit is " +
                      std::to_string(most));
  }

  std::string place;
};

void check_material(const Material& material, const std::string& origin, const std::string& what) {
  const Part part(material.origin.empty() ? origin : material.origin, what);
  part.within("mu_a", material.mu_a, 0, 1e12);
  part.within("mu_s", material.mu_s, 0, 1e12);
  part.within("g", material.g, -1, 1);
  part.within("n", material.n, 0.01, 100);
}

std::string title_of(const std::string& kind, const std::string& name, std::size_t index) {
  return kind + " " + (name.empty() ? std::to_string(index + 1) : science::in_quotes(name));
}

void check_mesh(const Part& part, const Mesh& mesh) {
  if (mesh.triangles.empty()) refuse(part.place, "its mesh has no triangles");
  part.count("triangles", mesh.triangles.size(), most_triangles);
  part.count("surfaces", mesh.surfaces.size(), most_mesh_surfaces);
  part.within("crease_degrees", mesh.crease_degrees, 0, 90);
  for (const Point& vertex : mesh.vertices) part.point("a vertex", vertex);
  for (const Point& normal : mesh.normals) part.point("a normal", normal);
  for (std::size_t index = 0; index < mesh.triangles.size(); ++index) {
    const Mesh::Triangle& triangle = mesh.triangles[index];
    if (std::ranges::max(triangle.vertices) >= mesh.vertices.size() ||
        (triangle.normals && std::ranges::max(*triangle.normals) >= mesh.normals.size()) ||
        triangle.surface >= std::max<std::size_t>(mesh.surfaces.size(), 1)) {
      refuse(part.place, "triangle " + std::to_string(index) +
                             " names a vertex, normal or surface that the mesh lacks");
    }
  }
}

void check_solid(const Solid& solid, const std::string& title) {
  const Part part(solid.origin, title);
  check_material(solid.material, solid.origin, title);
  part.point("its position", solid.position);
  part.point("its rotation", solid.rotation_degrees);
  if (const auto* cuboid = std::get_if<Cuboid>(&solid.shape)) part.sizes("sides", cuboid->size);
  if (const auto* sphere = std::get_if<Sphere>(&solid.shape)) part.size("radius", sphere->radius);
  if (const auto* ellipsoid = std::get_if<Ellipsoid>(&solid.shape))
    part.sizes("radii", ellipsoid->radii);
  if (const auto* cylinder = std::get_if<Cylinder>(&solid.shape)) {
    part.size("radius", cylinder->radius);
    part.size("length", cylinder->length);
  }
  if (const auto* mesh = std::get_if<Mesh>(&solid.shape)) check_mesh(part, *mesh);
}

void check_layers(const Scene& scene) {
  check_material(scene.above, "", "the medium above");
  check_material(scene.below, "", "the medium below");
  check_material(scene.world, "", "the world");
  for (std::size_t index = 0; index < scene.layers.size(); ++index) {
    const Layer& layer = scene.layers[index];
    const std::string title = title_of("layer", layer.name, index);
    const Part part(layer.origin, title);
    check_material(layer.material, layer.origin, title);
    if (layer.thickness != endless) {
      part.within("thickness", layer.thickness, 0, 1e15);
    } else if (index + 1 < scene.layers.size()) {
      refuse(part.place, "only the last layer may be infinitely thick");
    }
  }
  if (scene.layers.empty() && scene.world.mu_s > 0 && scene.world.mu_a == 0) {
    refuse(Part(scene.world.origin, "the world").place,
           "it is endless and scatters, so with mu_a = 0 no photon would ever end");
  }
}

void check_source(const Source& source) {
  const Part part(source.origin, "the source");
  part.point("its position", source.position);
  part.point("its direction", source.direction);
  if (length(source.direction) == 0) refuse(part.place, "its direction is zero");
  part.within("diameter", source.diameter, 0, greatest_length);
  part.within("half_angle_degrees", source.half_angle_degrees, 0, 180);
}

void check_profiles(const Profiles& profiles) {
  const Part part(profiles.origin, "the profiles");
  part.count("depth bins", profiles.depth_bins, most_bins);
  part.count("radial bins", profiles.radial_bins, most_bins);
  part.count("angle bins", profiles.angle_bins, most_bins);
  part.within("depth_start", profiles.depth_start, -greatest_length, greatest_length);
  if (profiles.depth_bins > 0) part.size("the depth step", profiles.depth_step);
  if (profiles.radial_bins > 0) part.size("the radial step", profiles.radial_step);
  if (!profiles.joint) return;
  if (profiles.depth_bins == 0 || profiles.radial_bins == 0 || profiles.angle_bins == 0) {
    refuse(part.place, "joint tallies need bins of depth, radius and angle");
  }
  part.count("pairs of radius and depth", profiles.radial_bins * profiles.depth_bins, most_cells);
  part.count("pairs of radius and angle", profiles.radial_bins * profiles.angle_bins, most_cells);
}

void check_grid(const Grid& grid) {
  const Part part(grid.origin, "the fluence grid");
  part.point("its low corner", grid.low);
  part.point("its high corner", grid.high);
  if (grid.rings && grid.cells[1] != 1) refuse(part.place, "a grid of rings has one cell along y");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string name(1, grid.rings && axis == 0 ? 'r' : "xyz"[axis]);
    part.within("its count of cells along " + name, static_cast<double>(grid.cells[axis]), 1,
                most_bins);
    if (!grid.rings || axis != 1)
      part.size("its extent along " + name, grid.high[axis] - grid.low[axis]);
  }
  part.count("cells", grid.cells[0] * grid.cells[1] * grid.cells[2], most_cells);
}

}  // namespace

void refuse(const std::string& origin, const std::string& cause) {
  throw Error(Fault::caller, escaped(origin.empty() ? cause : origin + ": " + cause));
}

std::string shown(const Point& point) {
  const auto number = [&](double value) {
    return science::rounded(std::abs(value) > 1e-7 * largest(magnitudes(point)) ? value : 0);
  };
  return "(" + number(point[0]) + ", " + number(point[1]) + ", " + number(point[2]) + ")";
}

std::string layer_name(const Scene& scene, std::size_t layer) {
  const std::string& name = scene.layers[layer].name;
  return name.empty() ? title_of("layer", "", layer) : name;
}

std::string solid_name(const Scene& scene, std::size_t solid) {
  const std::string& name = scene.solids[solid].name;
  return name.empty() ? title_of("solid", "", solid) : name;
}

std::string solid_place(const Scene& scene, std::size_t solid) {
  return Part(scene.solids[solid].origin, title_of("solid", scene.solids[solid].name, solid)).place;
}

void check_values(const Scene& scene) {
  const Part whole("", "the scene");
  whole.count("layers", scene.layers.size(), most_layers);
  whole.count("solids", scene.solids.size(), most_solids);
  whole.within("max_steps", scene.max_steps, 1, 1e9);
  check_layers(scene);
  std::size_t triangles = 0;
  std::size_t surfaces = 0;
  for (std::size_t index = 0; index < scene.solids.size(); ++index) {
    const Solid& solid = scene.solids[index];
    check_solid(solid, title_of("solid", solid.name, index));
    if (const auto* mesh = std::get_if<Mesh>(&solid.shape)) {
      whole.count("triangles or more", triangles += mesh->triangles.size(), most_triangles);
      whole.count("mesh surfaces or more", surfaces += mesh->surfaces.size(), most_bins);
    }
  }
  std::set<std::string> names;
  const auto claim = [&](const auto& region) {
    if (region.name.empty() || names.insert(region.name).second) return;
    refuse(region.origin,
           "another layer or solid is already named " + science::in_quotes(region.name));
  };
  std::ranges::for_each(scene.layers, claim);
  std::ranges::for_each(scene.solids, claim);
  check_source(scene.source);
  check_profiles(scene.profiles);
  if (scene.grid) check_grid(*scene.grid);
}

}  // namespace surefoot::photon
