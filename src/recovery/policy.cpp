#include "recovery/policy.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <utility>

#include "hal/refusal.hpp"

namespace surefoot {
namespace {

/// A device that fails again this long after its recovery has a new fault, such as another suspend.
constexpr Seconds between_fresh_workers{600};
/// Sooner than that, a restart must have paid for itself, and each further one twice over. It takes
/// about this long.
constexpr Seconds first_work_owed{0.5};
constexpr int back_offs = 4;
constexpr int most_repeats = 2;

/// Whether the same work would fail in the same way, however often the device were restarted.
bool is_lasting(const Error& cause) {
  return cause.fault == Fault::timeout || cause.fault == Fault::wrong_result ||
         cause.fault == Fault::kernel || cause.code == CL_INVALID_PROGRAM_EXECUTABLE;
}

bool asks_too_much(const Error& cause) {
  return cause.fault == Fault::caller || refuses_a_buffer(cause.code) ||
         refuses_the_grid(cause.code);
}

/// Whether, by its own figures, a device has room for a new buffer beside the others.
bool has_room(const DeviceInfo& device, const Allocate& added, std::uint64_t live_bytes) {
  return added.size <= device.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) &&
         live_bytes + added.size <= device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) &&
         (!added.image || is_within_limits(device, *added.image));
}

}  // namespace

RecoveryPolicy::RecoveryPolicy(const Chain& chain, const JournalLimits& limits)
    : chain_(chain),
      limits_(limits),
      engine_(chain.size() - 1),
      restarts_(chain.size()),
      is_distrusted_(chain.size()),
      absence_(limits.first_absence) {}

void RecoveryPolicy::begin(const Incident& incident, Seconds now) {
  incident_ = incident;
  const std::size_t failed = incident.failed;
  const Fault fault = incident.cause.fault;
  has_restarted_ = false;
  repeats_left_ = engine_repeats_left_ = most_repeats;
  if (fault == Fault::wrong_result && !incident.is_curable()) is_distrusted_[failed] = true;

  plan_.clear();
  const bool may_restart = !incident.is_stall && !is_lasting(incident.cause);
  if (now >= restarts_[failed].forgotten_at) restarts_[failed] = {};
  if (may_restart &&
      (incident.is_refusal || incident.is_fragile || work_ >= restarts_[failed].work_owed)) {
    plan_.push_back({failed});
  }
  if (incident.is_curable()) plan_.push_back({failed});
  const bool is_pinned = !incident.fits[engine_];
  if (may_restart && is_pinned) add_back_off();
  // An earlier device has failed already, so it is no cure for being slow.
  const bool only_later = incident.is_stall || fault == Fault::timeout;
  for (std::size_t step = 1; step <= engine_; ++step) {
    const std::size_t other = (failed + step) % (engine_ + 1);
    // Another GPU may share the wrong one's compiler.
    if (incident.fits[other] && !is_distrusted_[other] && (other > failed || !only_later) &&
        (fault != Fault::wrong_result || other == engine_)) {
      plan_.push_back({other});
    }
  }
  if (may_restart && !is_pinned) add_back_off();
}

void RecoveryPolicy::add_back_off() {
  Seconds delay = limits_.first_back_off;
  for (int count = 0; count < back_offs; ++count, delay *= 3) {
    plan_.push_back({incident_.failed, delay});
  }
}

std::optional<RecoveryPolicy::Attempt> RecoveryPolicy::next() {
  if (plan_.empty()) return std::nullopt;
  const Attempt attempt = plan_.front();
  plan_.pop_front();
  has_restarted_ = has_restarted_ || attempt.candidate == incident_.failed;
  return attempt;
}

std::optional<RecoveryPolicy::Attempt> RecoveryPolicy::next_beside() {
  const auto engine = std::ranges::find(plan_, engine_, &Attempt::candidate);
  if (engine == plan_.end() || incident_.failed == engine_) return std::nullopt;
  plan_.erase(engine);
  return Attempt{engine_};
}

void RecoveryPolicy::note_setback(std::size_t candidate, Setback setback) {
  const bool is_own = candidate == incident_.failed;
  const auto drop = [&](std::size_t which) {
    std::erase_if(plan_, [&](const Attempt& attempt) { return attempt.candidate == which; });
  };
  // The order of atomics may yet fall as it did the first time.
  const bool may_yet_agree = setback == Setback::disagreement && is_own && repeats_left_-- > 0;
  // The engine has no driver to be at fault, so most likely it was killed too.
  const bool was_killed_too =
      setback == Setback::fault && candidate == engine_ && !is_own && engine_repeats_left_-- > 0;
  if (setback == Setback::cured || may_yet_agree || was_killed_too) {
    plan_.push_front({candidate});
  } else if (setback == Setback::bad_kernel) {
    // Devices forgive different things, so the one that failed has one more go unless it had one.
    const bool has_a_go =
        !has_restarted_ && !plan_.empty() && !is_lasting(incident_.cause) && !incident_.is_stall;
    plan_.clear();
    if (has_a_go) plan_.push_back({incident_.failed});
  } else if (setback != Setback::fault) {
    drop(candidate);
  }
}

void RecoveryPolicy::note_success(std::size_t candidate, Seconds now) {
  plan_.clear();
  is_pinned_ = !incident_.fits[engine_];
  if (candidate == incident_.failed) {
    if (incident_.is_refusal || incident_.is_curable()) return;
    Restarts& restarts = restarts_[candidate];
    restarts = {now + between_fresh_workers, std::max(first_work_owed, 2 * restarts.work_owed)};
  }
  work_ = {};
  if (candidate == incident_.failed) return;
  if (candidate == 0) is_away_ = false;
  if (incident_.failed == 0) {
    is_away_ = !is_lasting(incident_.cause) && !asks_too_much(incident_.cause);
  }
}

bool RecoveryPolicy::moves_on_refusal(std::size_t candidate, const Command& command,
                                      std::uint64_t live_bytes) const {
  // A move that fails ends the context, which a refusal does not.
  if (candidate == engine_ || is_pinned_) return false;
  const DeviceInfo& first = chain_.front().device;
  const DeviceInfo& now = chain_[candidate].device;
  const auto has_less = [&](cl_uint limit) {
    return now.get<cl_ulong>(limit) < first.get<cl_ulong>(limit);
  };
  const auto is_owed = [&](const Allocate& added) {
    // A device runs out of memory some way short of its own figure.
    return (has_less(CL_DEVICE_GLOBAL_MEM_SIZE) || !has_room(now, added, live_bytes)) &&
           has_room(first, added, live_bytes) && has_room(chain_.back().device, added, live_bytes);
  };
  if (std::holds_alternative<Launch>(command))
    return has_less(CL_DEVICE_MAX_WORK_GROUP_SIZE) || has_less(CL_DEVICE_LOCAL_MEM_SIZE);
  // Drivers that allocate lazily refuse a buffer at the Read that probes it.
  if (std::holds_alternative<Read>(command)) return is_owed({});
  // A refusal of shared virtual memory may only be of its address, and the caller tries another.
  const auto* allocate = std::get_if<Allocate>(&command);
  return allocate != nullptr && allocate->address == 0 && is_owed(*allocate);
}

void RecoveryPolicy::note_return() {
  is_away_ = false;
  work_ = {};
}

bool RecoveryPolicy::is_time_to_return() {
  if (!is_away_ || work_ < absence_) return false;
  work_ = {};
  absence_ *= 4;
  return true;
}

}  // namespace surefoot
