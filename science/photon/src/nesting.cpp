// Which solid lies in which. Two surfaces that cross have an edge of one going through the other,
// so it is enough to cut each one's edges at the other and see on which side the pieces lie.

#include <utility>

#include "photon/src/checks.hpp"
#include "photon/src/placed_solid.hpp"

namespace surefoot::photon {
namespace {

/// Whether any points of one solid are clearly inside another, and clearly outside it.
struct Witnesses {
  bool inside = false;
  bool outside = false;
  bool has_surface_inside = false;
};

class SideFinder {
 public:
  SideFinder(const PlacedSolid& other, const Point& tolerance)
      : other_(other), tolerance_(tolerance) {}

  Witnesses survey(const PlacedSolid& solid) {
    const Shell outline = solid.outline();
    const auto& vertices = outline.mesh.vertices;
    // An edge that meets nothing is on the same side as its neighbours, so a sample of those
    // serves.
    const std::size_t stride = 1 + outline.edges.size() / 256;
    for (std::size_t edge = 0; edge < outline.edges.size() && !(found_.inside && found_.outside);
         ++edge) {
      const Point start = vertices[outline.edges[edge][0]];
      const Point step = vertices[outline.edges[edge][1]] - start;
      Box box{start, start};
      box.include(start + step);
      std::vector<double> cuts;
      if (box.meets(other_.bounds)) cuts = other_.crossings(start, step);
      if (cuts.empty() && edge % stride != 0) continue;
      cuts.push_back(1);
      std::ranges::sort(cuts);
      double from = 0;
      for (const double cut : cuts) {
        const double to = std::clamp(cut, 0.0, 1.0);
        if (to > from) judge(start + step * ((from + to) / 2));
        from = to;
      }
    }
    std::vector<std::size_t> samples = outline.piece_starts;
    for (std::size_t at = 0; at < outline.mesh.triangles.size(); at += stride)
      samples.push_back(at);
    const auto judge_faces = [&](double depth) {
      for (const std::size_t triangle : samples) {
        const auto& [a, b, c] = outline.mesh.triangles[triangle].vertices;
        const Point normal = unit(area_of({vertices[a], vertices[b], vertices[c]}));
        const Point point = (vertices[a] + vertices[b] + vertices[c]) * (1.0 / 3) -
                            normal * (depth * dot(magnitudes(normal), tolerance_));
        if (depth == 0 || solid.contains(point)) judge(point);
      }
    };
    judge_faces(0);
    // A curved surface's outline lies a little inside it, so it proves nothing about the surface.
    found_.has_surface_inside =
        found_.inside && (solid.shell || solid.form == PlacedSolid::Form::box);
    judge_faces(3);  // Where the surfaces coincide, what lies under them decides.
    return found_;
  }

 private:
  void judge(const Point& point) {
    const bool is_inside = other_.contains(point);
    bool& witness = is_inside ? found_.inside : found_.outside;
    if (witness) return;
    for (unsigned corner = 0; corner < 8; ++corner) {
      const auto side = [&](unsigned bit) { return (corner & bit) != 0 ? 1.0 : -1.0; };
      if (other_.contains(point + each_times({side(1), side(2), side(4)}, tolerance_)) != is_inside)
        return;
    }
    witness = true;
  }

  const PlacedSolid& other_;
  Point tolerance_;
  Witnesses found_;
};

/// `around` has, for each solid, those that wholly contain it.
void rank_solids(const std::vector<std::vector<std::size_t>>& around, Nesting& nesting) {
  std::vector<std::vector<std::size_t>> within(around.size());
  std::vector<std::size_t> awaited(around.size());
  for (std::size_t solid = 0; solid < around.size(); ++solid) {
    for (const std::size_t outer : around[solid]) {
      // Always so, unless rounding has made a ring of them.
      if (around[outer].size() >= around[solid].size()) continue;
      within[outer].push_back(solid);
      ++awaited[solid];
    }
  }
  nesting.ranks.assign(around.size(), -1);
  nesting.parents.resize(around.size());
  for (int rank = 0; std::cmp_less(rank, around.size()); ++rank) {
    std::size_t next = 0;
    while (nesting.ranks[next] >= 0 || awaited[next] > 0) ++next;
    nesting.ranks[next] = rank;
    for (const std::size_t inner : within[next]) {
      --awaited[inner];
      nesting.parents[inner] = next;
    }
  }
}

}  // namespace

Nesting find_nesting(const Scene& scene, const std::vector<PlacedSolid>& solids,
                     const Point& blur) {
  Nesting nesting;
  std::vector<std::vector<std::size_t>> around(solids.size());
  for (std::size_t later = 0; later < solids.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (!solids[later].bounds.meets(solids[earlier].bounds)) continue;
      const Witnesses of_later = SideFinder(solids[earlier], blur * 2).survey(solids[later]);
      const Witnesses of_earlier = SideFinder(solids[later], blur * 2).survey(solids[earlier]);
      if (!of_later.inside && !of_earlier.inside) continue;
      if (!of_later.outside && !of_earlier.outside) {
        refuse(solid_place(scene, later),
               "it fills the same space as " + solid_place(scene, earlier));
      }
      // The second case is a solid that covers a cavity of the other.
      if ((of_later.outside && of_earlier.outside) ||
          (of_later.has_surface_inside && of_earlier.has_surface_inside)) {
        nesting.has_crossings = true;
      } else {
        of_earlier.outside ? around[later].push_back(earlier) : around[earlier].push_back(later);
      }
    }
  }
  rank_solids(around, nesting);
  return nesting;
}

}  // namespace surefoot::photon
