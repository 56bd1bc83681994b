#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "recovery/candidate.hpp"
#include "recovery/limits.hpp"
#include "recovery/replica.hpp"

namespace surefoot {

/// Starts a replica on the first link from `from` on that has room for the journal's buffers.
Result<std::unique_ptr<Replica>> start_replica(const std::vector<Candidate>& chain,
                                               std::size_t from, const Journal& journal);

/// Other devices, doing the work that one seems stuck on. They change nothing outside themselves,
/// so the race can be called off at any time. The journal may only be appended to while it lasts.
///
/// A racer must finish all that the stuck device was given, not just the oldest command: a driver
/// that is blocked behind a long kernel cannot report the short commands before it.
class Race {
 public:
  Race(const std::vector<Candidate>& chain, const Replica& stuck, const Journal& journal,
       Seconds patience);

  /// Whether any device is still in it.
  [[nodiscard]] bool is_on() const { return !racers_.empty(); }

  /// A replica on the winning device, or null. `elapsed` is the time since the last call.
  std::unique_ptr<Replica> run(Deadline deadline, Seconds elapsed);

 private:
  struct Racer {
    std::unique_ptr<Replica> replica;
    std::deque<Replica::Step> unreported;
  };

  void enter(std::size_t from);
  /// True if it has won. An error puts it out of the race.
  Result<bool> run_racer(Racer& racer, Deadline deadline);
  Result<std::unique_ptr<Replica>> promote(Racer& winner);

  const std::vector<Candidate>& chain_;
  const Journal& journal_;
  Seconds patience_;
  Sequence goal_;
  std::size_t next_link_;
  std::vector<Racer> racers_;
};

}  // namespace surefoot
