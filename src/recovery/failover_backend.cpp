#include "recovery/failover_backend.hpp"

#include <CL/cl.h>

#include <algorithm>

#include "platform/machine.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

/// The device is fed about this far ahead. Checkpoints are placed as it is fed, so feeding it all
/// that a program has queued would put them off for as long.
constexpr Seconds work_in_flight{0.05};
constexpr double smallest_window = 8;
constexpr double largest_window = 512;

/// A device that fails again this long after its recovery has a new fault, such as another suspend.
constexpr Seconds between_fresh_workers{600};

std::shared_ptr<ChunkPool> make_pool(const JournalLimits& limits) {
  return std::make_shared<ChunkPool>(
      limits.chunk_size, limits.most_bytes != 0 ? limits.most_bytes : os::usable_memory() / 2);
}

}  // namespace

FailoverBackend::FailoverBackend(std::vector<Candidate> chain, std::unique_ptr<Backend> first,
                                 Seconds patience, const JournalLimits& limits)
    : chain_(std::move(chain)),
      patience_(patience),
      pool_(make_pool(limits)),
      journal_(pool_),
      recorder_(journal_, pool_, limits) {
  switch_to(std::make_unique<Replica>(journal_, 0, std::move(first)));
}

void FailoverBackend::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  if (journal_.unreported() == journal_.end()) clock_.lap();
  journal_.append(command, how.timed);
  feed();
}

void FailoverBackend::feed() {
  if (trial_ || race_ || failure_) return;
  const double window = std::clamp(work_in_flight / usual_step_, smallest_window, largest_window);
  recorder_.feed(static_cast<std::size_t>(window));
}

Result<std::optional<Completion>> FailoverBackend::wait(Deadline deadline) {
  while (!failure_) {
    if (ready_) return std::exchange(ready_, std::nullopt);
    if (journal_.unreported() == journal_.end()) return std::nullopt;
    const bool moved = advance(clock_.next_look(deadline));
    feed();
    if (!moved && clock_.has_passed(deadline)) return std::nullopt;
  }
  return *failure_;
}

void FailoverBackend::abandon() {
  give_up({Fault::internal, CL_OUT_OF_RESOURCES, "the stream was abandoned"});
}

bool FailoverBackend::advance(Deadline deadline) {
  if (trial_) {
    auto outcome = trial_->run(deadline, clock_.lap());
    if (!outcome) return false;
    trial_.reset();
    deliver({Replica::Purpose::entry, *std::move(outcome)});
    return true;
  }
  auto step = replica_->wait(race_ && race_->is_on() ? no_waiting : deadline);
  const Seconds elapsed = clock_.lap();
  replica_->stalled += elapsed;
  recorder_.count_work(elapsed);
  if (!step) {
    recover(step.error());
  } else if (*step) {
    take(std::move(**step));
  } else {
    return advance_stalled(deadline, elapsed);
  }
  return true;
}

bool FailoverBackend::advance_stalled(Deadline deadline, Seconds elapsed) {
  if (replica_->stalled < patience_ || !journal_.is_whole()) return false;
  // Memory may come free, or a racer fare better, so a race that nobody is left in is run again.
  if (!race_ || (!race_->is_on() && replica_->stalled >= 2 * stalled_at_race_)) {
    race_.emplace(chain_, *replica_, journal_, patience_);
    stalled_at_race_ = replica_->stalled;
  }
  auto winner = race_->run(deadline, elapsed);
  if (!winner) return false;
  note_incident(make_error(Fault::device, CL_OUT_OF_RESOURCES, "{}: it gave no answer for {:.1f} s",
                           describe(journal_[journal_.unreported()].command),
                           replica_->stalled.count()));
  switch_to(std::move(winner));
  return true;
}

void FailoverBackend::take(Replica::Step step) {
  race_.reset();
  usual_step_ += (std::exchange(replica_->stalled, {}) - usual_step_) / 16;
  const auto& build = step.completion.build;
  if (step.purpose == Replica::Purpose::entry && build && TrialBuild::is_called_for(*build)) {
    trial_.emplace(chain_, replica_->link(), journal_[journal_.unreported()].program->build,
                   std::move(step.completion), patience_);
  } else {
    deliver(std::move(step));
  }
}

void FailoverBackend::deliver(Replica::Step step) {
  ready_ = recorder_.take(std::move(step));
  if (incident_ && journal_.unreported() >= incident_->horizon) announce_recovery();
}

bool FailoverBackend::deserves_fresh_worker(const Error& error) const {
  return error.fault != Fault::timeout && error.fault != Fault::wrong_result &&
         error.code != CL_INVALID_PROGRAM_EXECUTABLE && Clock::now() >= fresh_worker_allowed_;
}

void FailoverBackend::recover(const Error& error) {
  const std::size_t link = replica_->link();
  const std::size_t engine = chain_.size() - 1;
  log(LogLevel::info, "{} has stopped while {}", chain_[link].device.name(), error.message);
  if (link == engine) return give_up(error);
  if (!journal_.is_whole()) {
    return give_up({error.fault, error.code,
                    error.message + "; its buffers were too large to keep a copy of"});
  }
  note_incident(error);
  // The old worker goes first: it may hold most of the device's memory.
  race_.reset();
  replica_.reset();
  const bool stays = deserves_fresh_worker(error);
  const std::size_t next = error.fault == Fault::wrong_result ? engine : stays ? link : link + 1;
  auto replica = start_replica(chain_, next, journal_);
  if (!replica) return give_up(replica.error());
  const bool is_fresh_worker = (*replica)->link() == link;
  switch_to(*std::move(replica));
  if (is_fresh_worker) fresh_worker_allowed_ = no_deadline;
}

void FailoverBackend::note_incident(const Error& cause) {
  // Drivers report late, so any command that the device was given may be the culprit.
  const Sequence horizon = std::max(replica_->next(), journal_.unreported() + 1);
  if (!incident_) incident_ = Incident{replica_->link(), cause};
  incident_->horizon = std::max(incident_->horizon, horizon);
}

void FailoverBackend::switch_to(std::unique_ptr<Replica> replica) {
  race_.reset();
  replica_ = std::move(replica);
  fresh_worker_allowed_ = {};
  recorder_.follow(*replica_, replica_->link() + 1 == chain_.size());
  clock_.lap();
}

void FailoverBackend::give_up(const Error& error) {
  failure_ = error;
  // A kernel's fault, or a limit that the user set, is no device's.
  if (incident_ && error.fault != Fault::kernel && error.fault != Fault::timeout) {
    failure_->message = fmt::format("{}; the move elsewhere then failed while {}",
                                    incident_->cause.message, error.message);
  }
  trial_.reset();
  race_.reset();
  replica_.reset();
  journal_.lapse();
  pool_->keep_at_most(0);
}

void FailoverBackend::announce_recovery() {
  const Incident incident = *std::exchange(incident_, std::nullopt);
  if (fresh_worker_allowed_ == no_deadline)
    fresh_worker_allowed_ = deadline_in(between_fresh_workers);
  const std::string destination = replica_->link() == incident.link
                                      ? "the same device, with its driver restarted"
                                      : chain_[replica_->link()].device.name();
  log(LogLevel::warn,
      "{} failed while {}. The work goes on, with nothing lost, on {}. Run "
      "`surefoot doctor` to learn more.",
      chain_[incident.link].device.name(), incident.cause.message, destination);
  if (const auto& notify = chain_[incident.link].on_recovery) {
    notify(incident.cause, chain_[replica_->link()].number);
  }
}

}  // namespace surefoot
