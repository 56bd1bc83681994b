// Scenes cross as Python's dataclasses: they are read by their attributes, and made by calling the
// classes in surefoot.photon._scene. Results cross as dictionaries.

#include <nanobind/stl/array.h>

#include <mutex>
#include <surefoot/photon.hpp>

#include "common/python/binding.hpp"

namespace surefoot::photon {
namespace {

namespace nb = nanobind;
namespace py = science::python;
using namespace nb::literals;
using Record = nb::typed<nb::dict, nb::str, nb::any>;

/// A row of a mesh's table: three vertices, three normals or -1, the surface and the line.
constexpr std::size_t triangle_columns = 8;

/// Reads the attributes of one of Python's objects.
struct From {
  template <typename T>
  void operator()(const char* name, T& value) const {
    const nb::object given = object.attr(name);
    if (nb::try_cast(given, value)) return;
    throw nb::type_error(
        (class_name() + "." + name + " cannot be " + nb::repr(given).c_str()).c_str());
  }

  [[nodiscard]] std::string class_name() const {
    return nb::cast<std::string>(object.type().attr("__name__"));
  }

  nb::object object;
};

/// Gathers the keywords that make one.
struct To {
  void operator()(const char* name, const std::string& value) const {
    keywords[name] = py::to_str(value);
  }
  template <typename T>
  void operator()(const char* name, const T& value) const {
    keywords[name] = value;
  }
  template <typename T>
  void operator()(const char* name, const std::array<T, 3>& value) const {
    keywords[name] = nb::make_tuple(value[0], value[1], value[2]);
  }

  [[nodiscard]] nb::object make(const char* class_name) const {
    return nb::module_::import_("surefoot.photon._scene").attr(class_name)(**keywords);
  }

  nb::dict keywords;
};

// Each lists a part's plain fields for both ways, and returns the name of its class.

const char* fields(Material& part, const auto& way) {
  way("mu_a", part.mu_a);
  way("mu_s", part.mu_s);
  way("g", part.g);
  way("n", part.n);
  way("origin", part.origin);
  return "Material";
}

const char* fields(Layer& part, const auto& way) {
  way("thickness", part.thickness);
  way("name", part.name);
  way("origin", part.origin);
  return "Layer";
}

const char* fields(Cuboid& part, const auto& way) {
  way("size", part.size);
  return "Cuboid";
}

const char* fields(Sphere& part, const auto& way) {
  way("radius", part.radius);
  return "Sphere";
}

const char* fields(Ellipsoid& part, const auto& way) {
  way("radii", part.radii);
  return "Ellipsoid";
}

const char* fields(Cylinder& part, const auto& way) {
  way("radius", part.radius);
  way("length", part.length);
  return "Cylinder";
}

const char* fields(Mesh& part, const auto& way) {
  way("smooth", part.smooth);
  way("crease_degrees", part.crease_degrees);
  way("origin", part.origin);
  return "Mesh";
}

const char* fields(Solid& part, const auto& way) {
  way("position", part.position);
  way("rotation_degrees", part.rotation_degrees);
  way("name", part.name);
  way("origin", part.origin);
  return "Solid";
}

const char* fields(Source& part, const auto& way) {
  way("position", part.position);
  way("direction", part.direction);
  way("diameter", part.diameter);
  way("half_angle_degrees", part.half_angle_degrees);
  way("origin", part.origin);
  return "Source";
}

const char* fields(Profiles& part, const auto& way) {
  way("depth_start", part.depth_start);
  way("depth_step", part.depth_step);
  way("depth_bins", part.depth_bins);
  way("radial_step", part.radial_step);
  way("radial_bins", part.radial_bins);
  way("angle_bins", part.angle_bins);
  way("origin", part.origin);
  return "Profiles";
}

const char* fields(Grid& part, const auto& way) {
  way("low", part.low);
  way("high", part.high);
  way("cells", part.cells);
  way("rings", part.rings);
  way("origin", part.origin);
  return "Grid";
}

template <typename Part>
Part part_from(const nb::object& object) {
  Part part{};
  fields(part, From{object});
  return part;
}

/// `more` has the fields that are not plain.
template <typename Part>
nb::object object_of(Part part, const To& more = {}) {
  return more.make(fields(part, more));
}

std::vector<Point> points_from(const nb::object& array) {
  const auto values = nb::cast<py::Input<double>>(array);
  std::vector<Point> points(values.size() / 3);
  for (std::size_t at = 0; at < 3 * points.size(); ++at) points[at / 3][at % 3] = values.data()[at];
  return points;
}

py::Output<double> array_of(const std::vector<Point>& points) {
  std::vector<double> values;
  for (const Point& point : points) values.insert(values.end(), point.begin(), point.end());
  return py::to_array(std::move(values));
}

Mesh mesh_from(const nb::object& object) {
  Mesh mesh = part_from<Mesh>(object);
  From{object}("surfaces", mesh.surfaces);
  const nb::object arrays = object.attr("_arrays")();
  mesh.vertices = points_from(arrays[0]);
  mesh.normals = points_from(arrays[1]);
  const auto table = nb::cast<py::Input<std::int64_t>>(arrays[2]);
  for (std::size_t first = 0; first + triangle_columns <= table.size(); first += triangle_columns) {
    // What does not fit becomes an index that no mesh has.
    const auto at = [&](std::size_t column) {
      const std::int64_t value = table.data()[first + column];
      return std::in_range<std::uint32_t>(value) ? static_cast<std::uint32_t>(value) : UINT32_MAX;
    };
    mesh.triangles.push_back({{at(0), at(1), at(2)}, {}, at(6), at(7)});
    if (table.data()[first + 3] != -1) mesh.triangles.back().normals = {{at(3), at(4), at(5)}};
  }
  return mesh;
}

nb::object object_of(const Mesh& mesh) {
  std::vector<std::int64_t> table;
  for (const auto& [vertices, normals, surface, line] : mesh.triangles) {
    table.insert(table.end(), vertices.begin(), vertices.end());
    for (std::size_t at = 0; at < 3; ++at)
      table.push_back(normals ? std::int64_t{(*normals)[at]} : -1);
    table.insert(table.end(), {surface, line});
  }
  nb::list surfaces;
  for (const std::string& name : mesh.surfaces) surfaces.append(py::to_str(name));
  Mesh plain{.smooth = mesh.smooth, .crease_degrees = mesh.crease_degrees, .origin = mesh.origin};
  const To to;
  fields(plain, to);
  to("vertices", array_of(mesh.vertices));
  to("normals", array_of(mesh.normals));
  to("table", py::to_array(std::move(table)));
  to("surfaces", surfaces);
  return to.make("_mesh_from_arrays");
}

decltype(Solid::shape) shape_from(const nb::object& object) {
  const auto is = [&](const char* name) {
    return nb::isinstance(object, nb::module_::import_("surefoot.photon._scene").attr(name));
  };
  if (is("Cuboid")) return part_from<Cuboid>(object);
  if (is("Sphere")) return part_from<Sphere>(object);
  if (is("Ellipsoid")) return part_from<Ellipsoid>(object);
  if (is("Cylinder")) return part_from<Cylinder>(object);
  if (is("Mesh")) return mesh_from(object);
  throw nb::type_error((std::string("Solid.shape cannot be ") + nb::repr(object).c_str()).c_str());
}

/// Profiles and a grid that it lacks are left empty.
Scene scene_from(const nb::object& object) {
  Scene scene;
  for (const nb::handle each : nb::iter(object.attr("layers"))) {
    scene.layers.push_back(part_from<Layer>(nb::borrow(each)));
    scene.layers.back().material = part_from<Material>(each.attr("material"));
  }
  for (const nb::handle each : nb::iter(object.attr("solids"))) {
    scene.solids.push_back(part_from<Solid>(nb::borrow(each)));
    scene.solids.back().material = part_from<Material>(each.attr("material"));
    scene.solids.back().shape = shape_from(each.attr("shape"));
  }
  const From from{object};
  from("n_above", scene.above.n);
  from("n_below", scene.below.n);
  from("max_steps", scene.max_steps);
  scene.world = part_from<Material>(object.attr("world"));
  scene.source = part_from<Source>(object.attr("source"));
  if (const nb::object given = object.attr("profiles"); !given.is_none()) {
    scene.profiles = part_from<Profiles>(given);
  }
  if (const nb::object given = object.attr("grid"); !given.is_none())
    scene.grid = part_from<Grid>(given);
  return scene;
}

nb::object object_of(const Run& run) {
  const Scene& scene = run.scene;
  nb::list layers;
  for (const Layer& layer : scene.layers) {
    const To to;
    to("material", object_of(layer.material));
    layers.append(object_of(layer, to));
  }
  nb::list solids;
  for (const Solid& solid : scene.solids) {
    const To to;
    to("material", object_of(solid.material));
    to("shape", std::visit([](const auto& shape) { return object_of(shape); }, solid.shape));
    solids.append(object_of(solid, to));
  }
  const To to;
  to("layers", layers);
  to("solids", solids);
  to("source", object_of(scene.source));
  to("n_above", scene.above.n);
  to("n_below", scene.below.n);
  to("world", object_of(scene.world));
  to("profiles", object_of(scene.profiles));
  if (scene.grid) to("grid", object_of(*scene.grid));
  to("max_steps", scene.max_steps);
  to("photons", run.photons);
  to("seed", run.seed);
  to("name", run.name);
  return to.make("Scene");
}

nb::list list_of(const std::vector<std::string>& lines) {
  nb::list all;
  for (const std::string& line : lines) all.append(py::to_str(line));
  return all;
}

/// Each value stands under its own name, and its error under that name in "standard_errors".
nb::dict measured(std::initializer_list<std::pair<const char*, Estimate>> estimates) {
  nb::dict values;
  const nb::dict errors;
  for (const auto& [name, estimate] : estimates) {
    values[name] = estimate.value;
    errors[name] = estimate.error;
  }
  values["standard_errors"] = errors;
  return values;
}

nb::list records_of(const std::vector<RegionResult>& regions) {
  nb::list all;
  for (const RegionResult& region : regions) {
    const nb::dict record = measured({{"absorbed", region.absorbed},
                                      {"reflectance", region.reflectance},
                                      {"transmittance", region.transmittance}});
    nb::list surfaces;
    for (const SurfaceResult& surface : region.surfaces) {
      const nb::dict crossings =
          measured({{"entering", surface.entering}, {"leaving", surface.leaving}});
      crossings["name"] = py::to_str(surface.name);
      surfaces.append(crossings);
    }
    record["name"] = py::to_str(region.name);
    record["surfaces"] = surfaces;
    all.append(record);
  }
  return all;
}

nb::dict record_of(const Profile& profile) {
  const auto each = [&](double Estimate::* part) {
    std::vector<double> values(profile.density.size());
    std::ranges::transform(profile.density, values.begin(), part);
    return py::to_array(std::move(values));
  };
  const To to;
  to("start", profile.start);
  to("step", profile.step);
  to("density", each(&Estimate::value));
  to("standard_errors", each(&Estimate::error));
  to("outside", profile.outside.value);
  return to.keywords;
}

/// A Simulation for any thread, which traces its photons in order.
class Tracer {
 public:
  /// `fluence` of none tallies it if the scene has a grid.
  Tracer(const py::SharedContext& shared, const nb::object& given, std::uint64_t seed,
         std::optional<bool> fluence) {
    state_->scene = scene_from(given);
    const bool fits_profiles = given.attr("profiles").is_none();
    const nb::gil_scoped_release unlocked;
    py::run_interruptibly([state = state_, context = shared.context, seed, fluence, fits_profiles] {
      Scene& scene = state->scene;
      const bool fits_grid = fluence == true && !scene.grid;
      if (fits_profiles || fits_grid) validate(scene);
      if (fits_profiles) scene.profiles = fitting_profiles(scene);
      if (fits_grid) scene.grid = fitting_grid(scene);
      if (fluence == false) scene.grid.reset();
      state->simulation.emplace(context, scene, seed);
    });
  }

  /// Traces for about a quarter of a second, up to `total` photons in all. Returns the count so
  /// far.
  std::uint64_t advance(std::uint64_t total) {
    const std::scoped_lock lock(mutex_);
    if (done_ >= total) return done_;
    const std::uint64_t batch = std::min(total - done_, state_->simulation->next_batch());
    state_->simulation->trace(done_, batch);
    return done_ += batch;
  }

  Record result() {
    Result found;
    {
      const nb::gil_scoped_release unlocked;
      const std::scoped_lock lock(mutex_);
      found = state_->simulation->result();
    }
    const To to{measured({{"specular", found.specular},
                          {"diffuse_reflectance", found.diffuse_reflectance},
                          {"absorbed", found.absorbed},
                          {"transmittance", found.transmittance},
                          {"trapped", found.trapped},
                          {"leaked", found.leaked},
                          {"roulette", found.roulette},
                          {"absorbed_by_world", found.absorbed_by_world}})};
    const Scene& scene = state_->scene;
    to("photons", found.photons);
    to("warnings", list_of(warnings_about(scene, found)));
    to("layers", records_of(found.layers));
    to("solids", records_of(found.solids));
    to("absorbed_by_depth", record_of(found.absorbed_by_depth));
    to("reflectance_by_radius", record_of(found.reflectance_by_radius));
    to("transmittance_by_radius", record_of(found.transmittance_by_radius));
    to("reflectance_by_angle", record_of(found.reflectance_by_angle));
    to("transmittance_by_angle", record_of(found.transmittance_by_angle));
    to("grid", scene.grid ? object_of(*scene.grid) : nb::none());
    to("fluence", py::to_array(std::move(found.fluence)));
    return Record(to.keywords);
  }

 private:
  struct State {
    Scene scene;
    std::optional<Simulation> simulation;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::mutex mutex_;
  std::uint64_t done_ = 0;
};

template <typename Function>
auto read_without_gil(const Function& read, const nb::bytes& path) {
  const std::string name = py::to_string(path);
  const nb::gil_scoped_release unlocked;
  return read(name);
}

const py::Part part("photon", [](nb::module_& module) {
  nb::class_<Tracer>(module, "Tracer")
      .def(nb::init<const py::SharedContext&, const nb::object&, std::uint64_t,
                    std::optional<bool>>(),
           "context"_a, "scene"_a, "seed"_a, "fluence"_a.none())
      .def("advance", &Tracer::advance, "total"_a, py::WithoutGil())
      .def("result", &Tracer::result);
  module.def(
      "read_scenes",
      [](const nb::bytes& path) {
        std::vector<std::pair<nb::any, nb::list>> all;
        for (const Run& run : read_without_gil(read_runs, path)) {
          all.emplace_back(nb::borrow<nb::any>(object_of(run)), list_of(run.warnings));
        }
        return all;
      },
      "path"_a, "Each scene, with its warnings.");
  module.def(
      "read_mesh",
      [](const nb::bytes& path) {
        return nb::borrow<nb::any>(object_of(read_without_gil(read_obj, path)));
      },
      "path"_a);
});

}  // namespace
}  // namespace surefoot::photon
