#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "hal/backend.hpp"
#include "recovery/candidate.hpp"
#include "recovery/limits.hpp"
#include "support/error.hpp"

namespace surefoot {

/// Where a context goes when its device fails, how often it tries, and when it comes back. It knows
/// candidates by their places in the chain, whose last is the engine. It has no process and no
/// clock.
///
/// A recovery always ends: each incident gets a finite plan, which few setbacks lengthen.
class RecoveryPolicy {
 public:
  struct Incident {
    std::size_t failed = 0;
    Error cause;
    /// For each candidate, whether it has room and the programs mean the same there.
    std::vector<bool> fits;
    /// The device is only slow to answer, and works on.
    bool is_stall = false;
    /// It has turned a command down, but too late for its worker to go on.
    bool is_refusal = false;
    /// The host has seen results that only the same driver is likely to repeat.
    bool is_fragile = false;
    /// Of a wrong result.
    std::optional<Doubt> doubt;

    [[nodiscard]] bool is_curable() const { return doubt && doubt->is_curable; }
  };

  struct Attempt {
    std::size_t candidate = 0;
    Seconds delay{};
    bool operator==(const Attempt&) const = default;
  };

  enum class Setback {
    fault,         ///< It may do better another time.
    disagreement,  ///< Its replay differed from what the host has seen.
    hopeless,      ///< It cannot run this work.
    bad_kernel,    ///< The engine has blamed the work that was interrupted.
    cured,  ///< It turned down a command that is now left out, or has learnt to build otherwise.
  };

  /// The chain must outlive it.
  RecoveryPolicy(const Chain& chain, const JournalLimits& limits);

  /// `now` is on any one clock.
  void begin(const Incident& incident, Seconds now);

  /// Nothing if the recovery has failed.
  std::optional<Attempt> next();
  /// The engine, if it is yet to be tried, for when an attempt stalls. Other devices may share the
  /// hung driver, and trying each would only tie them all up.
  std::optional<Attempt> next_beside();

  void note_setback(std::size_t candidate, Setback setback);
  void note_success(std::size_t candidate, Seconds now);

  /// Whether, if `candidate` refuses the command, the work moves on instead of the program being
  /// told. The program has fitted its requests to the first device, which is the one that it sees.
  /// `live_bytes` are those of the buffers before the command.
  [[nodiscard]] bool moves_on_refusal(std::size_t candidate, const Command& command,
                                      std::uint64_t live_bytes) const;

  /// Counts time that the device which has the context has been at work.
  void note_work(Seconds work) { work_ += work; }

  /// True, once, whenever it is time to try the first device again.
  bool is_time_to_return();
  void note_return();

 private:
  /// A device's recent fresh workers.
  struct Restarts {
    Seconds forgotten_at{};
    Seconds work_owed{};  ///< By the last, before the device has earned another.
  };

  void add_back_off();

  const Chain& chain_;
  JournalLimits limits_;
  std::size_t engine_;
  Incident incident_;
  std::deque<Attempt> plan_;
  bool has_restarted_ = false;
  int repeats_left_ = 0;
  int engine_repeats_left_ = 0;
  std::vector<Restarts> restarts_;
  std::vector<bool> is_distrusted_;

  bool is_pinned_ = false;  // As of the last recovery.
  bool is_away_ = false;
  Seconds absence_;
  Seconds work_{};  // Since the last recovery, or try at coming back.
};

}  // namespace surefoot
