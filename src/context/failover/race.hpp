#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "context/failover/protect.hpp"
#include "context/failover/replica.hpp"

namespace surefoot {

/// Starts a replica on the first link from `from` on that has room for the journal's buffers.
Result<std::unique_ptr<Replica>> start_replica(const std::vector<Link>& chain, std::size_t from,
                                               const Journal& journal);

/// Other devices, working towards the oldest unreported command while one seems stuck on it. They
/// change nothing outside themselves, so the race can be called off at any time. The journal may
/// only be appended to while it lasts.
class Race {
 public:
  struct Winner {
    std::unique_ptr<Replica> replica;
    /// Nothing if the command is a transfer, which the winner is ready for but has not run.
    std::optional<Replica::Step> step;
  };

  Race(const std::vector<Link>& chain, std::size_t stuck_link, const Journal& journal,
       Seconds patience);

  /// Whether any device is still in it.
  [[nodiscard]] bool is_on() const { return !racers_.empty(); }

  /// `elapsed` is the time since the last call.
  std::optional<Winner> run(Deadline deadline, Seconds elapsed);

 private:
  void enter(std::size_t from);
  /// True if it has won. An error puts it out of the race.
  Result<bool> run_racer(Replica& racer, Deadline deadline, std::optional<Replica::Step>& step);

  const std::vector<Link>& chain_;
  const Journal& journal_;
  Seconds patience_;
  std::size_t next_link_;
  std::vector<std::unique_ptr<Replica>> racers_;
};

}  // namespace surefoot
