// Scenes in TOML. docs/photon.md describes the format.

#include "common/files.hpp"
#include "common/text.hpp"
#include "photon/src/checks.hpp"
#include "photon/src/mci.hpp"
#include "photon/src/section.hpp"
#include "photon/src/text_lines.hpp"
#include "photon/src/vectors.hpp"

namespace surefoot::photon {
namespace {

constexpr std::uint64_t latest_scene_version = 2;

const Section::Names coefficient_keys{"mu_a", "mu_s", "mu_s_prime", "g", "n"};

Section::Names with_material_keys(Section::Names keys) {
  keys.emplace_back("material");
  keys.insert(keys.end(), coefficient_keys.begin(), coefficient_keys.end());
  return keys;
}

class SceneReader {
 public:
  explicit SceneReader(const std::filesystem::path& path)
      : path_(path),
        tree_(parse_toml(science::decoded_text(path, science::read_file(path, 1 << 20)),
                         path.string())) {}

  Run read() {
    if (version_ < 1 || version_ > latest_scene_version) {
      refuse(top_.place("version"), "the scene's format is version " + std::to_string(version_) +
                                        ", and this Surefoot reads versions 1 and 2");
    }
    top_.allow({"version", "photons", "seed", "max_steps", "materials", "above", "below", "world",
                "layer", "solid", "source", "profiles", "fluence"});
    Run run{run_name_from(path_.string()), {}};
    run.photons = top_.count("photons", run.photons);
    if (run.photons == 0) refuse(top_.place("photons"), "photons must be at least 1");
    run.seed = top_.count("seed", run.seed);
    Scene& scene = run.scene;
    const std::uint64_t steps = top_.count("max_steps", scene.max_steps);
    if (steps < 1 || steps > 1'000'000'000)
      refuse(top_.place("max_steps"), "max_steps must be from 1 to 1e9");
    scene.max_steps = static_cast<std::uint32_t>(steps);

    for (const Section& layer : top_.sections("layer")) {
      layer.allow(with_material_keys({"name", "thickness"}));
      scene.layers.push_back(
          {layer.number("thickness"), material(layer), layer.text("name", ""), layer.place()});
    }
    for (const Section& section : top_.sections("solid")) scene.solids.push_back(solid(section));
    read_surroundings(scene);
    if (top_.has("source")) scene.source = source(top_.section("source"));
    check_values(scene);
    scene.profiles = profiles(top_.section("profiles"), fitting_profiles(scene));
    if (top_.has("fluence")) scene.grid = grid(top_.section("fluence"), scene.source);
    check_values(scene);
    run.warnings = warnings_;
    return run;
  }

 private:
  static Material coefficients(const Section& section, const Material& base) {
    if (section.has("mu_s") && section.has("mu_s_prime")) {
      refuse(section.place("mu_s_prime"),
             "give mu_s or mu_s_prime, which is mu_s (1 - g), but not both");
    }
    return {section.number("mu_a", base.mu_a), section.number("mu_s", base.mu_s),
            section.number("g", base.g), section.number("n", base.n), section.place()};
  }

  /// If the section gives the reduced scattering coefficient, that holds whatever g has become.
  static Material with_reduced_scattering(const Section& section, Material material) {
    if (!section.has("mu_s_prime")) return material;
    const double reduced = section.number("mu_s_prime");
    if (!(reduced >= 0 && reduced <= 1e12)) {
      refuse(section.place("mu_s_prime"), "mu_s_prime must be from 0 to 1e12");
    }
    if (material.g == 1) refuse(material.origin, "with mu_s_prime, g must be below 1");
    // Any other impossible g is reported by its own name.
    material.mu_s = material.g < 1 ? reduced / (1 - material.g) : 0;
    return material;
  }

  /// A named material, with any of its values replaced.
  [[nodiscard]] Material material(const Section& section) const {
    if (!section.has("material"))
      return with_reduced_scattering(section, coefficients(section, {}));
    const Section materials = top_.section("materials");
    const Section named = materials.section(section.choice("material", materials.keys()));
    named.allow(coefficient_keys);
    Material result = coefficients(section, coefficients(named, {}));
    if (std::ranges::none_of(coefficient_keys, [&](const auto& key) { return section.has(key); }))
      result.origin = named.place();
    const bool scatters_otherwise = section.has("mu_s") || section.has("mu_s_prime");
    return with_reduced_scattering(scatters_otherwise ? section : named, result);
  }

  void read_surroundings(Scene& scene) const {
    if (scene.layers.empty() && scene.solids.empty() && !top_.has("world")) {
      science::reject_file(path_,
                           "the scene is empty: it needs a [[layer]], a [[solid]] or a [world]");
    }
    for (const std::string side : {"above", "below"}) {
      if (top_.has(side) && scene.layers.empty()) {
        refuse(top_.place(side),
               "there are no layers to be " + side + "; what surrounds solids is [world]");
      }
      top_.section(side).allow({"n"});
      (side == "above" ? scene.above : scene.below) = coefficients(top_.section(side), {});
    }
    if (top_.has("world") && !scene.layers.empty()) {
      refuse(top_.place("world"),
             "a scene with layers has [above] and [below] in place of [world]");
    }
    top_.section("world").allow(with_material_keys({}));
    scene.world = material(top_.section("world"));
  }

  /// Moves the point that `position` places to the mesh's origin. In version 1 it is there already.
  void anchor(const Section& section, Mesh& mesh) {
    Box box;
    for (const Mesh::Triangle& triangle : mesh.triangles) {
      for (const std::uint32_t vertex : triangle.vertices) box.include(mesh.vertices[vertex]);
    }
    const Point centre = box.centre();
    if (section.has("anchor") ? section.choice("anchor", {"centre", "center", "origin"}) != "origin"
                              : version_ >= 2) {
      for (Point& vertex : mesh.vertices) vertex = vertex - centre;
    } else if (version_ == 1 && !section.has("anchor") && section.has("position") &&
               length(centre) > 0.01 * largest(box.size())) {
      warnings_.push_back(printable(
          section.place("position") +
          ": in a scene of version 1, position places the origin of the "
          "mesh's file, and its centre lies " +
          shown(centre) +
          " from there; write version = 2 to place the centre, or anchor = 'origin' to keep this"));
    }
  }

  Mesh mesh(const Section& section) {
    const double scale = section.number("scale", 1);
    if (!(scale > 0 && scale < endless))
      refuse(section.place("scale"), "scale must be a positive number");
    Mesh made = read_obj(path_.parent_path() / section.text("file"));
    triangles_ += made.triangles.size();
    if (triangles_ > most_triangles) {
      refuse(section.place(),
             "a scene's limit is " + std::to_string(most_triangles) + " triangles");
    }
    for (Point& vertex : made.vertices) vertex = vertex * scale;
    anchor(section, made);
    made.smooth = section.truth("smooth", made.smooth);
    made.crease_degrees = section.number("crease_degrees", made.crease_degrees);
    return made;
  }

  Solid solid(const Section& section) {
    const auto allow = [&](Section::Names keys) {
      keys.insert(keys.end(), {"name", "shape", "position", "rotation_degrees"});
      section.allow(with_material_keys(keys));
    };
    allow({"size", "radius", "radii", "length", "file", "scale", "anchor", "smooth",
           "crease_degrees"});
    const std::string shape =
        section.choice("shape", {"cuboid", "sphere", "ellipsoid", "cylinder", "mesh"});
    Solid made{{},
               material(section),
               section.point("position", Point{}),
               section.point("rotation_degrees", Point{}),
               section.text("name", ""),
               section.place()};
    if (shape == "cuboid") {
      allow({"size"});
      made.shape = Cuboid{section.point("size")};
    } else if (shape == "sphere") {
      allow({"radius"});
      made.shape = Sphere{section.number("radius")};
    } else if (shape == "ellipsoid") {
      allow({"radii"});
      made.shape = Ellipsoid{section.point("radii")};
    } else if (shape == "cylinder") {
      allow({"radius", "length"});
      made.shape = Cylinder{section.number("radius"), section.number("length")};
    } else {
      allow({"file", "scale", "anchor", "smooth", "crease_degrees"});
      made.shape = mesh(section);
    }
    return made;
  }

  static Source source(const Section& section) {
    section.allow({"type", "position", "direction", "diameter", "half_angle_degrees"});
    const std::string type =
        section.has("type") ? section.choice("type", {"pencil", "disc", "divergent", "isotropic"})
                            : "pencil";
    const auto forbid = [&](const std::string& key) {
      if (section.has(key))
        refuse(section.place(key), "a source of type '" + type + "' has no " + key);
    };
    Source made{section.point("position", Point{}), section.point("direction", Point{0, 0, 1})};
    made.origin = section.place();
    if (type == "pencil" || type == "isotropic") forbid("diameter");
    if (type != "divergent") forbid("half_angle_degrees");
    made.diameter = type == "disc" ? section.number("diameter") : section.number("diameter", 0);
    made.half_angle_degrees = type == "divergent"   ? section.number("half_angle_degrees")
                              : type == "isotropic" ? 180
                                                    : 0;
    return made;
  }

  /// Bins whose count alone is given span what the fitting ones do.
  static Profiles profiles(const Section& section, const Profiles& fitting) {
    section.allow(
        {"depth_start", "depth_step", "depth_bins", "radial_step", "radial_bins", "angle_bins"});
    const auto step = [&](const std::string& key, double usual, std::size_t usual_bins,
                          std::size_t bins) {
      return section.number(key, usual * (static_cast<double>(usual_bins) /
                                          static_cast<double>(std::max<std::size_t>(bins, 1))));
    };
    const std::size_t depths = section.count("depth_bins", fitting.depth_bins);
    const std::size_t radii = section.count("radial_bins", fitting.radial_bins);
    return {section.number("depth_start", fitting.depth_start),
            step("depth_step", fitting.depth_step, fitting.depth_bins, depths),
            depths,
            step("radial_step", fitting.radial_step, fitting.radial_bins, radii),
            radii,
            section.count("angle_bins", fitting.angle_bins),
            section.place()};
  }

  static Grid grid(const Section& section, const Source& source) {
    section.allow({"x", "y", "z", "radius", "cells"});
    const auto z = section.numbers("z", 2);
    if (section.has("radius")) {
      section.allow({"radius", "z", "cells"});
      const auto cells = section.counts("cells", 2);
      const Point& axis = source.position;
      return {{axis[0], axis[1], z[0]},
              {axis[0] + section.number("radius"), axis[1], z[1]},
              {cells[0], 1, cells[1]},
              true,
              section.place()};
    }
    const auto x = section.numbers("x", 2);
    const auto y = section.numbers("y", 2);
    const auto cells = section.counts("cells", 3);
    return {{x[0], y[0], z[0]},
            {x[1], y[1], z[1]},
            {cells[0], cells[1], cells[2]},
            false,
            section.place()};
  }

  std::filesystem::path path_;
  TomlValue tree_;
  Section top_{tree_, path_.string(), "a scene"};
  std::uint64_t version_ = top_.count("version", 1);
  std::size_t triangles_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<Run> read_runs(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().native());
  if (extension == ".mci") return read_mci(path);
  if (extension == ".obj")
    science::reject_file(path, "this is a mesh; name it in a scene's [[solid]]");
  return {SceneReader(path).read()};
}

}  // namespace surefoot::photon
