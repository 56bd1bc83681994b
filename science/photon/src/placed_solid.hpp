#pragma once

#include <optional>
#include <string>
#include <vector>

#include "photon/src/shell.hpp"

namespace surefoot::photon {

[[nodiscard]] Box bounds_of(const Solid& solid);

/// A solid in the kernel's coordinates, which are the scene's less a shift.
struct PlacedSolid {
  enum class Form { box, ball, rod, mesh };

  PlacedSolid(const Solid& solid, const std::string& place, const Point& shift);

  [[nodiscard]] bool contains(const Point& point) const;
  /// Where start + t * step meets the surface, or may do, for t near 0 to 1.
  [[nodiscard]] std::vector<double> crossings(const Point& start, const Point& step) const;
  /// A shell without a hierarchy: a mesh's own, or else one whose vertices are on the surface.
  [[nodiscard]] Shell outline() const;

  Form form = Form::mesh;
  Point centre;
  Axes axes;
  Point half_size{};  ///< Along its own axes. Not for a mesh.
  Box bounds;
  std::optional<Shell> shell;  ///< Of a mesh. Its vertices are exact as floats.
  std::vector<std::string> surfaces;
};

/// Which solid is where several are.
struct Nesting {
  /// The order in which they are laid down: the scene's, but each after all that wholly contain it.
  std::vector<int> ranks;
  /// For each, the last that wholly contains it.
  std::vector<std::optional<std::size_t>> parents;
  /// Whether any two overlap by more than rounding, with neither inside the other.
  bool has_crossings = false;
};

/// Two solids that fill the same space, to within a few times `blur`, are refused.
[[nodiscard]] Nesting find_nesting(const Scene& scene, const std::vector<PlacedSolid>& solids,
                                   const Point& blur);

}  // namespace surefoot::photon
