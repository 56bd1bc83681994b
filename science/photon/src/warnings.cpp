#include "common/numbers.hpp"
#include "photon/src/checks.hpp"
#include "photon/src/placed_solid.hpp"
#include "support/text.hpp"
#include "surefoot/photon/simulation.hpp"

namespace surefoot::photon {
namespace {

bool is_unlit(const RegionResult& region) {
  return region.absorbed.value == 0 &&
         std::ranges::all_of(region.surfaces, [](const SurfaceResult& surface) {
           return surface.entering.value == 0 && surface.leaving.value == 0;
         });
}

std::string percent_of_the_light(const Estimate& share) {
  return science::rounded(100 * share.value, 2) + "% of the light ";
}

void add_misses(const Scene& scene, const Result& result, std::vector<std::string>& warnings) {
  const auto unlit = static_cast<std::size_t>(std::ranges::count_if(result.solids, is_unlit));
  const bool has_regions = !scene.layers.empty() || !scene.solids.empty();
  if (has_regions && unlit == scene.solids.size() && std::ranges::all_of(result.layers, is_unlit)) {
    warnings.push_back("the beam from " + shown(scene.source.position) + " along " +
                       shown(scene.source.direction) +
                       " misses: no light entered any layer or solid");
  }
  if (unlit == 0) return;
  const auto first = static_cast<std::size_t>(std::ranges::find_if(result.solids, is_unlit) -
                                              result.solids.begin());
  const Box box = bounds_of(scene.solids.at(first));
  warnings.push_back(printable(solid_place(scene, first)) + ": no light entered it" +
                     (unlit > 1 ? " or " + std::to_string(unlit - 1) + " more" : "") +
                     "; it spans " + shown(box.low) + " to " + shown(box.high));
}

}  // namespace

std::vector<std::string> warnings_about(const Scene& scene, const Result& result) {
  std::vector<std::string> warnings;
  if (result.trapped.value > 1e-4) {
    warnings.push_back(percent_of_the_light(result.trapped) +
                       "was given up as trapped: by total reflection, or after max_steps");
  }
  if (result.leaked.value > 1e-6) {
    warnings.push_back(percent_of_the_light(result.leaked) +
                       "leaked out of a mesh; look for knife edges, or walls that touch");
  }
  add_misses(scene, result, warnings);
  return warnings;
}

}  // namespace surefoot::photon
