#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "photon/src/bvh.hpp"

namespace surefoot::photon {

namespace table {
#include "photon/kernels/tables.h"
}  // namespace table

/// A scene as the kernel reads it.
struct Layout {
  struct SolidEntry {
    std::string name;
    int place = 0;  ///< Among the media.
    int first_surface = 0;
    std::vector<std::string> surfaces;
  };

  /// Throws if the scene is not valid.
  explicit Layout(const Scene& scene);

  /// Of the fluence grid and the joint tallies together.
  [[nodiscard]] std::size_t cells() const { return setup.cells; }

  table::Setup setup{};
  std::vector<table::Medium> media;
  std::vector<table::Body> bodies;
  std::vector<table::Node> nodes;
  std::vector<table::Corners> corners;
  std::vector<table::Facet> facets;
  std::vector<std::uint8_t> clearance;
  int planes = 0;
  bool solids_cross = false;
  bool meshes_have_parts = false;

  std::vector<std::string> layer_names;
  std::vector<SolidEntry> solids;  ///< In the scene's order.
  Profiles profiles;
  std::optional<Grid> grid;
};

[[nodiscard]] inline table::Triple triple(const Point& point) {
  return {static_cast<float>(point[0]), static_cast<float>(point[1]), static_cast<float>(point[2])};
}

/// Fills in the layout's table of how far each part of space is from these meshes.
void map_clearance(Layout& layout, const std::vector<const Bvh*>& meshes, const Point& blur);

}  // namespace surefoot::photon
