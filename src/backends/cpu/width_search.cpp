#include "backends/cpu/width_search.hpp"

#include <algorithm>
#include <bit>

namespace surefoot::engine {
namespace {

/// A smaller gain may be noise.
constexpr double least_gain = 1.06;
constexpr double obvious_gain = 1.5;
constexpr std::uint64_t least_probes = 8;
/// A kernel's launches may differ, as those of a filter along x, y and z do.
constexpr std::uint64_t launches_in_a_round = 4;
constexpr double brief_coverage = 0.7;
constexpr double full_coverage = 2;
constexpr double brief_trial_ns = 500'000;
constexpr double full_trial_ns = 4'000'000;

}  // namespace

std::uint32_t WidthSearch::rival() const {
  if (best == 1) return untried & (~untried + 1);
  for (const std::uint32_t width : {1U, 2 * best, best / 2}) {
    if ((untried & width) != 0) return width;
  }
  return 0;
}

void WidthSearch::settle(bool rival_won) {
  const std::uint32_t tried = rival();
  untried &= ~tried;
  if (rival_won) {
    best = tried;
  } else if (best == 1) {
    untried = 0;
  }
}

unsigned WidthTrial::side_for(std::uint64_t unit) const {
  return (std::popcount(unit) + std::popcount(launches)) % 2;
}

void WidthTrial::add(const WidthTrial& more) {
  for (unsigned side = 0; side < sides.size(); ++side) {
    sides[side].ns += more.sides[side].ns;
    sides[side].items += more.sides[side].items;
    sides[side].ns_for_items += more.sides[side].ns_for_items;
    sides[side].probes += more.sides[side].probes;
  }
}

double WidthTrial::gain() const {
  const auto& [best, rival] = sides;
  return (best.ns_for_items / best.items) / (rival.ns_for_items / rival.items);
}

WidthTrial::Verdict WidthTrial::verdict() const {
  const auto& [best, rival] = sides;
  const std::uint64_t probes = std::min(best.probes, rival.probes);
  if (probes == 0) return Verdict::open;
  const double ns = std::max(best.ns, rival.ns);
  const bool is_obvious = probes >= least_probes && ns >= brief_trial_ns &&
                          coverage >= brief_coverage &&
                          std::max(gain(), 1 / gain()) >= obvious_gain;
  if (!is_obvious &&
      (launches % launches_in_a_round != 0 || ns < full_trial_ns || coverage < full_coverage))
    return Verdict::open;
  return gain() >= least_gain ? Verdict::rival_won : Verdict::rival_lost;
}

}  // namespace surefoot::engine
