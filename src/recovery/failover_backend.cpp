#include "recovery/failover_backend.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <thread>

#include "hal/refusal.hpp"
#include "support/log.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// How often a drain, or whatever else runs beside the device's commands, is looked after.
constexpr auto turn_beside = 200us;
/// A caller that only looks must not be kept by a long run of our own steps.
constexpr int most_steps_past_deadline = 64;

}  // namespace

FailoverBackend::FailoverBackend(Chain chain, std::unique_ptr<Backend> first, Seconds patience,
                                 double checkpoint_budget, const JournalLimits& limits)
    : chain_(std::move(chain)),
      pinned_(first->pinned_allocator()),
      programs_(chain_),
      journal_(programs_, std::make_shared<ChunkPool>(limits.chunk_size, limits.most_bytes)),
      inputs_{chain_, journal_, programs_, patience, std::max(patience, limits.longest_transfer)},
      policy_(chain_, limits),
      recorder_(journal_, programs_, pinned_, limits, checkpoint_budget),
      replica_(std::make_unique<Replica>(programs_, 0, std::move(first))) {
  recorder_.follow(replica_.get());
}

void FailoverBackend::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  const bool was_idle = journal_.first_pending() == journal_.end();
  if (how.refusable && replica_ && journal_.is_whole() &&
      policy_.moves_on_refusal(replica_->candidate(), command, journal_.live_bytes())) {
    Submission insistent = how;
    insistent.refusable = false;
    recorder_.append(command, insistent);
  } else {
    recorder_.append(command, how);
  }
  feed();
  if (was_idle) clock_.lap();
}

void FailoverBackend::feed() {
  if (!replica_) return;
  if (const auto fed = recorder_.feed(); !fed) recover(fed.error());
  // Keeping a Write's data may have run the journal out of memory.
  if (race_ && !journal_.is_whole()) call_off_race();
}

const KernelFacts* FailoverBackend::facts_of(const Launch& launch) const {
  if (failure_) return nullptr;
  const auto& pending = programs_.at(launch.program)->facts;
  const ProgramFacts* facts = pending ? pending->get() : nullptr;
  return facts != nullptr ? facts->find(launch.kernel) : nullptr;
}

bool FailoverBackend::has_own_work() const {
  return !failure_ &&
         (!replica_ || replica_->in_flight() != 0 || replica_->backend().has_own_work() ||
          recorder_.checkpointer().is_draining() || (comeback_ && comeback_->is_replaying()));
}

Result<std::optional<Completion>> FailoverBackend::wait(Deadline deadline) {
  for (int steps_past_deadline = 0; ready_.empty();) {
    if (failure_) return *failure_;
    if (journal_.first_pending() == journal_.end()) {
      if (!has_own_work()) return std::nullopt;
      deadline = no_waiting;
    }
    const bool has_moved = advance(clock_.next_look(deadline));
    feed();
    if (ready_.empty() && !failure_ && clock_.has_passed(deadline) &&
        (!has_moved || ++steps_past_deadline == most_steps_past_deadline)) {
      return std::nullopt;
    }
  }
  Result<std::optional<Completion>> completion = std::move(ready_.front());
  ready_.pop_front();
  return completion;
}

void FailoverBackend::abandon() {
  give_up({Fault::internal, CL_OUT_OF_RESOURCES, "the stream was abandoned"});
}

bool FailoverBackend::advance(Deadline deadline) {
  if (!replica_) {
    auto winner = recovery_->run(deadline, clock_.lap());
    if (!winner) give_up(winner.error());
    if (winner && *winner) take_over(**winner);
    return replica_ != nullptr;
  }
  if (comeback_ && comeback_->is_replaying()) {
    advance_comeback(deadline, clock_.lap());
    return false;
  }
  return advance_replica(deadline);
}

bool FailoverBackend::advance_replica(Deadline deadline) {
  Checkpointer& checkpointer = recorder_.checkpointer();
  if (checkpointer.is_draining() || trial_)
    deadline = std::min(deadline, Clock::now() + turn_beside);
  const bool is_busy = replica_->in_flight() != 0;
  auto step = replica_->wait(race_ ? no_waiting : deadline);
  if (!is_busy && !trial_ && deadline != no_waiting) std::this_thread::sleep_for(turn_beside);
  const Seconds elapsed = clock_.lap();
  if (!step) {
    recover(step.error());
    return true;
  }
  const bool has_answered = step->has_value();
  const Seconds waited = stalled_ + elapsed;
  stalled_ = has_answered || !is_busy ? Seconds() : waited;
  if (has_answered) {
    next_race_ = {};
    if (race_) call_off_race();
  }
  recorder_.count_work(elapsed);
  if (has_answered) policy_.note_work(waited);
  if (has_answered) recorder_.take(**step);
  if (has_answered && (*step)->tag.purpose == Replica::Purpose::entry) {
    const auto& error = (*step)->completion.error;
    if (error && may_mean_no_memory(error->code) && checkpointer.has_shadows() &&
        journal_.is_whole()) {
      // Our shadows may hold the memory that the device lacks. A fresh worker goes without them.
      recover(error->during("{}", describe(*journal_[(*step)->tag.number].command)));
      return true;
    }
    accept({(*step)->tag.number, std::move((*step)->completion)});
  }
  if (trial_) advance_trial(is_busy ? no_waiting : deadline, elapsed);
  report_endings();
  if (!race_) checkpointer.advance();
  if (stalled_ >= inputs_.patience && journal_.is_whole()) {
    advance_race(deadline, elapsed);
  } else if (comeback_ || policy_.is_time_to_return()) {
    advance_comeback(no_waiting, elapsed);
  }
  return has_answered;
}

void FailoverBackend::accept(Ending&& ending) {
  const auto& build = ending.completion.build;
  ending.awaits_trial = build && TrialBuild::is_called_for(*build);
  if (endings_.empty() && !ending.awaits_trial && !recorder_.withholds_endings())
    return report(ending);
  endings_.push_back(std::move(ending));
}

void FailoverBackend::report(Ending& ending) {
  recorder_.finish(ending);
  ready_.push_back(std::move(ending.completion));
  if (recovery_) announce_recovery();
}

/// Reports the endings that nothing holds up, each queue's in order.
void FailoverBackend::report_endings() {
  if (endings_.empty() || recorder_.withholds_endings() || race_) return;
  QueueSet held_up;
  for (auto ending = endings_.begin(); ending != endings_.end();) {
    if (ending->awaits_trial && !trial_) {
      trial_.emplace(chain_, programs_, replica_->candidate(), journal_[ending->sequence].program,
                     inputs_.patience);
    }
    if (ending->awaits_trial || held_up.contains(ending->completion.queue)) {
      held_up.insert((ending++)->completion.queue);
      continue;
    }
    report(*ending);
    ending = endings_.erase(ending);
  }
}

void FailoverBackend::advance_trial(Deadline deadline, Seconds elapsed) {
  const auto outcome = trial_->run(deadline, elapsed);
  if (!outcome) return;
  trial_.reset();
  Ending& ending = *std::ranges::find_if(endings_, &Ending::awaits_trial);
  ending.awaits_trial = false;
  if (*outcome) ending.completion.build = *outcome;
}

void FailoverBackend::advance_race(Deadline deadline, Seconds elapsed) {
  const Sequence oldest = journal_.first_pending();
  const auto cause = [&] {
    return make_error(
        Fault::device, CL_OUT_OF_RESOURCES, "{}: it gave no answer for {:.1f} s",
        oldest != journal_.fed() ? describe(*journal_[oldest].command) : "taking a checkpoint",
        stalled_.count());
  };
  if (!race_ && stalled_ < next_race_) {
    // Nobody has taken the work on, so a device that has hung for certain is restarted.
    if (stalled_ >= inputs_.longest_transfer && !replica_->may_take_long()) recover(cause());
    return;
  }
  // Memory may come free, or a racer fare better, so a race that nobody is left in is run again.
  if (!race_) {
    comeback_.reset();
    recorder_.go_on();
    recorder_.set_racing(true);
    race_ = std::make_unique<Attempts>(
        inputs_, policy_,
        RecoveryPolicy::Incident{
            .failed = replica_->candidate(), .cause = cause(), .is_stall = true});
  }
  auto winner = race_->run(deadline, elapsed);
  if (!winner) {
    log(LogLevel::info, "no other device takes on the slow work of {}", winner.error().message);
    next_race_ = 2 * stalled_;
    call_off_race();
  } else if (*winner) {
    race_->set_cause(cause());
    recovery_ = std::move(race_);
    let_go_of_replica();
    take_over(**winner);
  }
}

void FailoverBackend::call_off_race() {
  race_.reset();
  recorder_.set_racing(false);
}

void FailoverBackend::advance_comeback(Deadline deadline, Seconds elapsed) {
  const auto try_it = [&]() -> Result<void> {
    if (!comeback_) {
      auto started = Comeback::start(inputs_, replica_->candidate());
      SUREFOOT_TRY(started);
      comeback_.emplace(*std::move(started));
    }
    if (!comeback_->is_replaying()) {
      const auto is_warm = comeback_->warm_up(elapsed);
      SUREFOOT_TRY(is_warm);
      if (!*is_warm) recorder_.go_on();
      if (!*is_warm || recovery_ || (journal_.is_whole() && !recorder_.come_to_rest())) return {};
    }
    auto replay = comeback_->replay(deadline, elapsed);
    SUREFOOT_TRY(replay);
    if (!*replay) return {};
    let_go_of_replica();
    take_over(**replay);
    policy_.note_return();
    log(LogLevel::warn, "the work is back on {}", chain_.front().device.name());
    if (chain_.front().on_return) chain_.front().on_return();
    return {};
  };
  if (const auto tried = try_it(); !tried) {
    log(LogLevel::info, "the work cannot go back to {} yet: {}", chain_.front().device.name(),
        tried.error().message);
    comeback_.reset();
    recorder_.go_on();
  }
}

void FailoverBackend::recover(Error error) {
  const std::size_t failed = last_failed_ = replica_->candidate();
  log(LogLevel::info, "{} has stopped while {}", chain_[failed].device.name(), error.message);
  const bool had_shadows = recorder_.checkpointer().has_shadows();
  const bool is_refusal = error.fault == Fault::caller;
  if (had_shadows && (is_refusal || error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE)) {
    recorder_.checkpointer().give_up_shadows();
  }
  std::optional<Doubt> doubt;
  if (const Doubt* known = replica_->backend().doubt()) doubt = *known;
  // The old worker goes first: it may hold most of the device's memory.
  let_go_of_replica();
  if (!journal_.is_whole()) {
    error.message += "; its buffers were too large to keep a copy of";
    return give_up(error);
  }
  if (pinned_ && !pinned_->is_intact()) {
    error.message += "; it had written at random over the program's pinned memory";
    return give_up(error);
  }
  if (doubt && doubt->reach == Doubt::Reach::program) return give_up(error);
  if (doubt && !journal_.distrust(doubt->from, doubt->reach != Doubt::Reach::device)) {
    error.message += "; the work in doubt is too old to be done again";
    return give_up(error);
  }
  // A device that is lost can look like one that refuses, so the first time it is asked again.
  if (is_refusal && !had_shadows && std::exchange(has_refused_late_, true)) {
    refuse_awaited(journal_, error);
  }
  if (recovery_ && !recovery_->incident().is_stall && !doubt &&
      error.code != CL_INVALID_PROGRAM_EXECUTABLE) {
    return recovery_->note_relapse(failed, error);
  }
  recovery_ = std::make_unique<Attempts>(inputs_, policy_,
                                         RecoveryPolicy::Incident{.failed = failed,
                                                                  .cause = std::move(error),
                                                                  .is_refusal = is_refusal,
                                                                  .doubt = std::move(doubt)});
}

void FailoverBackend::take_over(Replay& winner) {
  caveat_ = winner.caveat(!recovery_ || !recovery_->incident().doubt);
  journal_.trust();
  replica_ = winner.take_replica();
  recorder_.follow(replica_.get());
  stalled_ = next_race_ = {};
  std::vector<Ending> endings = winner.take_endings();
  recorder_.cover(endings);
  for (Ending& ending : endings) accept(std::move(ending));
  report_endings();
  if (recovery_ && journal_.first_pending() == journal_.end()) announce_recovery();
  clock_.lap();
}

void FailoverBackend::announce_recovery() {
  RecoveryPolicy::Incident incident = std::exchange(recovery_, nullptr)->incident();
  if (incident.doubt) incident.cause.message = incident.doubt->finding;
  const std::size_t successor = replica_->candidate();
  policy_.note_success(successor, Clock::now().time_since_epoch());
  const bool has_stayed = successor == incident.failed;
  const Candidate& failed = chain_[incident.failed];
  if (incident.is_refusal && has_stayed && caveat_.empty()) {
    return log(LogLevel::info, "{} was restarted after it refused {}", failed.device.name(),
               incident.cause.message);
  }
  const std::string destination =
      !has_stayed             ? chain_[successor].device.name()
      : incident.is_curable() ? "the same device, with that program built without optimisation"
                              : "the same device, with its driver restarted";
  const std::string outcome = caveat_.empty() ? fmt::format("with nothing lost, on {}", destination)
                                              : fmt::format("on {}: {}", destination, caveat_);
  log(LogLevel::warn,
      "{} failed while {}. The work goes on, {}. Run `surefoot doctor` to learn more.",
      failed.device.name(), incident.cause.message, outcome);
  if (failed.on_recovery) failed.on_recovery(incident.cause, chain_[successor].number, destination);
}

void FailoverBackend::let_go_of_replica() {
  race_.reset();
  comeback_.reset();
  trial_.reset();
  endings_.clear();
  recorder_.follow(nullptr);
  replica_.reset();
}

void FailoverBackend::give_up(const Error& error) {
  if (!failure_) failure_ = error;
  if (const auto& tell = chain_[last_failed_].on_loss; tell && error.fault == Fault::wrong_result)
    tell(error);
  recovery_.reset();
  let_go_of_replica();
  journal_.lapse();
  journal_.pool().keep_at_most(0);
}

}  // namespace surefoot
