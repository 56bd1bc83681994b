#include "photon/cli/sharing.hpp"

#include <algorithm>
#include <numeric>

#include "common/progress.hpp"
#include "platform/interrupt.hpp"

namespace surefoot::photon {

// In each round every rank says how many photons it can trace in about the same time, so a slow
// device, or one that has failed over, holds no other back. Saying 0 ends the run.
bool trace_together(const science::Ranks& ranks, Simulation& simulation, std::uint64_t photons) {
  ranks.together([&, fingerprints = ranks.exchange(std::array{simulation.fingerprint(), photons})] {
    if (fingerprints[0] == simulation.fingerprint() && fingerprints[1] == photons) return;
    throw Error(Fault::caller,
                "rank " + std::to_string(ranks.rank()) +
                    " has other input or options than rank 0, but all ranks share one run");
  });

  science::Progress progress("photons", photons, ranks.is_first());
  std::uint64_t done = 0;
  while (done < photons) {
    const std::uint64_t offer = os::interrupted() ? 0 : simulation.next_batch();
    const std::vector<std::uint64_t> offers = ranks.exchange({&offer, 1});
    if (std::ranges::count(offers, 0) > 0) break;
    const auto offered_before = [&](int rank) {
      return std::accumulate(offers.begin(), offers.begin() + rank, std::uint64_t{0});
    };
    const std::uint64_t offered = offered_before(ranks.size());
    const std::uint64_t round = std::min(offered, photons - done);
    const auto start_of = [&](int rank) {
      return static_cast<std::uint64_t>(__uint128_t{round} * offered_before(rank) / offered);
    };
    simulation.trace(done + start_of(ranks.rank()),
                     start_of(ranks.rank() + 1) - start_of(ranks.rank()));
    progress.update(done += round);
  }
  ranks.add_to_first(simulation.sums());
  return done == photons;
}

}  // namespace surefoot::photon
