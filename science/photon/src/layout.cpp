#include "photon/src/layout.hpp"

#include "common/numbers.hpp"
#include "photon/src/checks.hpp"
#include "photon/src/placed_solid.hpp"

namespace surefoot::photon {
namespace {

/// Eight or more units in the last place of a float.
constexpr double relative_blur = 0x1p-20;
/// What is thinner than this many blurs could be stepped over.
constexpr double least_blurs = 50;

table::Medium medium_of(const Material& material, double top = -endless, double bottom = endless) {
  const double mu_t = material.mu_a + material.mu_s;
  const bool is_clear = mu_t < 1e-18;
  return {is_clear ? 1e30F : static_cast<float>(1 / mu_t),
          is_clear ? 0 : static_cast<float>(material.mu_a / mu_t),
          static_cast<float>(material.g),
          static_cast<float>(material.n),
          static_cast<float>(top),
          static_cast<float>(bottom)};
}

class LayoutBuilder {
 public:
  LayoutBuilder(const Scene& scene, Layout& layout) : scene_(scene), layout_(layout) {}

  void run() {
    choose_coordinates();
    add_layers();
    add_solids();
    add_source();
    add_slots();
    if (scene_.grid) add_grid(*scene_.grid);
    setup_.cells = setup_.joint_cells =
        setup_.grid.x_cells * setup_.grid.y_cells * setup_.grid.z_cells;
    if (scene_.profiles.joint)
      setup_.cells += setup_.radial_bins * (setup_.depth_bins + 2 * setup_.angle_bins);
  }

 private:
  /// Floats are finest near 0, so that is where the solids go, or else the source.
  void choose_coordinates() {
    for (const Solid& solid : scene_.solids) bounds_.include(bounds_of(solid));
    shift_ = scene_.solids.empty() ? scene_.source.position : bounds_.centre();
    if (!scene_.layers.empty()) shift_[2] = 0;
    if (scene_.solids.empty()) return;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      blur_[axis] = relative_blur *
                    std::max(bounds_.high[axis] - shift_[axis], shift_[axis] - bounds_.low[axis]);
    }
    setup_.blur = triple(blur_);
    setup_.overshoot = static_cast<float>(64 * largest(blur_));
  }

  void check_thickness(const std::string& place, double thickness, double blur) const {
    if (thickness >= least_blurs * blur && thickness > 0) return;
    refuse(place, "it is " + science::rounded(thickness) + " thick, but among solids that span " +
                      shown(bounds_.size()) + " single precision needs at least " +
                      science::rounded(least_blurs * blur, 2));
  }

  void add_layers() {
    if (scene_.layers.empty()) return layout_.media.push_back(medium_of(scene_.world));
    layout_.planes = static_cast<int>(scene_.layers.size()) + 1;
    layout_.media.push_back(medium_of({.n = scene_.above.n}, -endless, 0));
    for (std::size_t index = 0; index < scene_.layers.size(); ++index) {
      const Layer& layer = scene_.layers[index];
      layout_.layer_names.push_back(layer_name(scene_, index));
      if (!scene_.solids.empty()) {
        check_thickness(layer.origin.empty() ? layout_.layer_names.back() : layer.origin,
                        layer.thickness, blur_[2]);
      }
      layout_.media.push_back(medium_of(layer.material, depth_, depth_ + layer.thickness));
      depth_ += layer.thickness;
    }
    layout_.media.push_back(medium_of({.n = scene_.below.n}, depth_, endless));
  }

  void add_solids() {
    surfaces_ = layout_.planes;
    placed_.reserve(scene_.solids.size());
    std::vector<const Bvh*> meshes;
    for (std::size_t index = 0; index < scene_.solids.size(); ++index) {
      const std::string place = solid_place(scene_, index);
      const PlacedSolid& solid = placed_.emplace_back(scene_.solids[index], place, shift_);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        check_thickness(place, solid.shell ? solid.bounds.size()[axis] : 2 * solid.half_size[axis],
                        solid.shell ? blur_[axis] : dot(magnitudes(solid.axes.of[axis]), blur_));
      }
      if (solid.shell) meshes.push_back(&solid.shell->bvh);
    }
    nesting_ = find_nesting(scene_, placed_, blur_);
    layout_.solids_cross = nesting_.has_crossings;
    layout_.solids.resize(placed_.size());
    add_bodies_in({}, table::NO_SOLID);
    map_clearance(layout_, meshes, blur_);
  }

  void add_bodies_in(std::optional<std::size_t> outer, int outer_body) {
    for (std::size_t index = 0; index < placed_.size(); ++index) {
      if (nesting_.parents[index] != outer) continue;
      const PlacedSolid& solid = placed_[index];
      layout_.solids[index] = {solid_name(scene_, index), static_cast<int>(layout_.media.size()),
                               surfaces_, solid.surfaces};
      layout_.media.push_back(medium_of(scene_.solids[index].material));
      const int body = static_cast<int>(layout_.bodies.size());
      layout_.bodies.push_back(body_of(solid, outer_body, nesting_.ranks[index]));
      surfaces_ += static_cast<int>(solid.surfaces.size());
      add_bodies_in(index, body);
      layout_.bodies[body].end = static_cast<int>(layout_.bodies.size());
    }
  }

  table::Body body_of(const PlacedSolid& solid, int parent, int rank) {
    constexpr std::array shapes{table::BOX_SHAPE, table::BALL_SHAPE, table::ROD_SHAPE,
                                table::MESH_SHAPE};
    const Box bounds = solid.bounds.grown_by(blur_ * 4);
    table::Body body{shapes.at(static_cast<std::size_t>(solid.form)),
                     parent,
                     0,
                     rank,
                     surfaces_,
                     triple(bounds.low),
                     triple(bounds.high),
                     triple(solid.centre)};
    if (solid.shell) {
      body.first_node = static_cast<int>(layout_.nodes.size());
      add_mesh(*solid.shell);
      body.end_node = static_cast<int>(layout_.nodes.size());
      layout_.meshes_have_parts |= solid.surfaces.size() > 1;
      return body;
    }
    // It is swollen a little, so that rounding opens no crack between solids that touch.
    const auto row = [&](std::size_t axis) {
      const Point& along = solid.axes.of[axis];
      return triple(along * (1 / (solid.half_size[axis] + dot(magnitudes(along), blur_) / 4)));
    };
    body.row_x = row(0);
    body.row_y = row(1);
    body.row_z = row(2);
    return body;
  }

  void add_mesh(const Shell& shell) {
    const int first_node = static_cast<int>(layout_.nodes.size());
    const int first_face = static_cast<int>(layout_.corners.size());
    for (const Bvh::Node& node : shell.bvh.nodes()) {
      const Box box = node.box.grown_by(blur_ * 2);
      layout_.nodes.push_back({triple(box.low), triple(box.high),
                               node.link < 0 ? node.link - first_face : node.link + first_node, 0});
    }
    const auto normals = normals_of(shell);
    for (std::size_t index = 0; index < normals.size(); ++index) {
      const Face& face = shell.bvh.faces()[index];
      const auto& [flat, a, b, c] = normals[index];
      // A point is moved off its triangle by one blur, which must not take it through the next.
      Point margins{};
      for (std::size_t corner = 0; corner < 3; ++corner) {
        const double height =
            length(area_of(face)) / length(face[(corner + 1) % 3] - face[(corner + 2) % 3]);
        margins[corner] = std::min(16 * largest(blur_) / height, 1.0 / 3);
      }
      layout_.corners.push_back({triple(face[0]), triple(face[1]), triple(face[2])});
      layout_.facets.push_back({triple(flat), triple(a), triple(b), triple(c), triple(margins),
                                static_cast<int>(shell.mesh.triangles[index].surface)});
    }
  }

  void add_source() {
    const Source& source = scene_.source;
    const Point aim = unit(source.direction);
    const bool is_layered = !scene_.layers.empty();
    setup_.source = triple(source.position - shift_);
    setup_.aim = triple(aim);
    setup_.source_radius = static_cast<float>(source.diameter / 2);
    setup_.source_versine = static_cast<float>(
        2 * std::pow(std::sin(source.half_angle_degrees * radians_per_degree / 2), 2));
    setup_.forward = triple(is_layered ? Point{0, 0, aim[2] < 0 ? -1.0 : 1.0} : aim);
    setup_.least_weight = 1;
    setup_.most_steps = scene_.max_steps;
    // Reflected light must have nothing else to meet.
    if (is_layered) {
      const bool is_from_above = source.position[2] <= 0 && aim[2] > 0;
      setup_.splits_first_reflection = is_from_above && bounds_.low[2] >= -blur_[2] ? 1 : 0;
    } else if (!placed_.empty()) {
      const table::Body& first = layout_.bodies[0];
      const bool is_alone = first.end == static_cast<int>(placed_.size());
      setup_.splits_first_reflection = is_alone && first.shape != table::MESH_SHAPE ? 1 : 0;
    }
  }

  void add_slots() {
    const Profiles& profiles = layout_.profiles = scene_.profiles;
    setup_.depth_bins = static_cast<int>(profiles.depth_bins);
    setup_.radial_bins = static_cast<int>(profiles.radial_bins);
    setup_.angle_bins = static_cast<int>(profiles.angle_bins);
    setup_.depth_start = static_cast<float>(profiles.depth_start - shift_[2]);
    if (profiles.depth_bins > 0)
      setup_.depth_bins_per_cm = static_cast<float>(1 / profiles.depth_step);
    if (profiles.radial_bins > 0)
      setup_.radial_bins_per_cm = static_cast<float>(1 / profiles.radial_step);
    setup_.surface_slots = table::MEDIUM_SLOTS + static_cast<int>(layout_.media.size());
    setup_.depth_slots = setup_.surface_slots + surfaces_ * table::SLOTS_OF_A_SURFACE;
    setup_.radial_slots = setup_.depth_slots + setup_.depth_bins + 1;
    setup_.angle_slots = setup_.radial_slots + 2 * (setup_.radial_bins + 1);
    setup_.slots = setup_.angle_slots + 2 * setup_.angle_bins;
    setup_.grid_copies = 1;
  }

  void add_grid(Grid grid) {
    if (grid.rings) grid.high[1] = grid.low[1] + grid.high[0] - grid.low[0];
    layout_.grid = grid;
    const Point size = grid.high - grid.low;
    Point density{};
    for (std::size_t axis = 0; axis < 3; ++axis)
      density[axis] = static_cast<double>(grid.cells[axis]) / size[axis];
    setup_.grid = {triple(grid.low - shift_), triple(density), static_cast<int>(grid.cells[0]),
                   static_cast<int>(grid.cells[1]), static_cast<int>(grid.cells[2])};
    setup_.grid_box_low =
        triple(grid.low - shift_ - (grid.rings ? Point{size[0], size[1], 0} : Point{}));
    setup_.grid_box_high = triple(grid.high - shift_);
    // The kernel takes at most 65,536 samples of a flight.
    setup_.sample_spacing =
        static_cast<float>(std::max(1 / largest(density), length(size) / 30'000));
  }

  const Scene& scene_;
  Layout& layout_;
  table::Setup& setup_ = layout_.setup;
  Box bounds_;
  Point shift_{};
  Point blur_{};
  double depth_ = 0;
  int surfaces_ = 0;
  std::vector<PlacedSolid> placed_;
  Nesting nesting_;
};

}  // namespace

Layout::Layout(const Scene& scene) {
  check_values(scene);
  LayoutBuilder(scene, *this).run();
}

void validate(const Scene& scene) {
  [[maybe_unused]] const Layout layout(scene);
}

}  // namespace surefoot::photon
