#include "recovery/attempts.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <thread>

#include "platform/machine.hpp"
#include "support/log.hpp"

namespace surefoot {

using Setback = RecoveryPolicy::Setback;

bool refuse_awaited(Journal& journal, const Error& refusal) {
  for (Sequence sequence = journal.first_pending(); sequence < journal.fed(); ++sequence) {
    JournalEntry& entry = journal[sequence];
    if (entry.state == JournalEntry::State::pending && entry.refusable &&
        !entry.own_record().refusal) {
      entry.own_record().refusal = refusal;
      return true;
    }
  }
  return false;
}

std::optional<std::string> kernel_with_lost_variables(Programs& programs) {
  for (const auto& program : programs.launched()) {
    if (!program->may_have_variables()) continue;
    for (auto& [name, kernel] : program->kernels) {
      const KernelFacts* facts = program->facts_of(kernel);
      if (kernel.is_past_replay && (facts == nullptr || facts->uses_program_variables)) return name;
    }
  }
  return std::nullopt;
}

Attempts::Attempts(const ReplayInputs& inputs, RecoveryPolicy& policy,
                   RecoveryPolicy::Incident incident)
    : inputs_(inputs), policy_(policy), incident_(std::move(incident)) {
  inputs_.programs.retry_facts();
}

Result<std::unique_ptr<Replay>> Attempts::run(Deadline deadline, Seconds elapsed) {
  if (!is_planned_) {
    if (!inputs_.programs.await_facts(deadline)) return nullptr;
    SUREFOOT_TRY(plan());
  }
  if (!waiting_ && replays_.empty()) {
    waiting_ = policy_.next();
    if (!waiting_) return final_error();
  } else if (!waiting_ && replays_.back()->stalled() >= inputs_.patience) {
    waiting_ = policy_.next_beside();
  }
  if (waiting_) waiting_->delay -= elapsed;
  if (waiting_ && waiting_->delay <= Seconds()) {
    start(waiting_->candidate);
    waiting_.reset();
  } else if (replays_.empty()) {
    std::this_thread::sleep_until(deadline);
  }
  for (auto replay = replays_.begin(); replay != replays_.end(); ++replay) {
    auto has_caught_up =
        (*replay)->run(replay + 1 == replays_.end() ? deadline : no_waiting, elapsed);
    if ((*replay)->stalled() >= inputs_.longest_transfer && !(*replay)->may_take_long()) {
      has_caught_up =
          Error{Fault::device, CL_OUT_OF_RESOURCES, "replaying the work: it gave no answer"};
    }
    if (has_caught_up && !*has_caught_up) continue;
    std::unique_ptr<Replay> ended = std::move(*replay);
    replays_.erase(replay);
    if (has_caught_up) {
      replays_.clear();
      return ended;
    }
    note_failure(*ended, has_caught_up.error());
    break;
  }
  return nullptr;
}

Result<void> Attempts::plan() {
  if (const auto kernel = kernel_with_lost_variables(inputs_.programs)) {
    return make_error(incident_.cause.fault, incident_.cause.code,
                      "{}; the program-scope variables of {} were lost with it",
                      incident_.cause.message, *kernel);
  }
  is_planned_ = true;
  for (std::size_t candidate = 0; candidate < inputs_.chain.size(); ++candidate) {
    const auto reason = why_unfit(candidate);
    incident_.fits.push_back(!reason);
    if (candidate + 1 == inputs_.chain.size()) why_pinned_ = reason;
  }
  incident_.is_fragile = is_fragile();
  policy_.begin(incident_, Clock::now().time_since_epoch());
  return {};
}

std::optional<std::string> Attempts::why_unfit(std::size_t candidate) const {
  const std::uint64_t live = inputs_.journal.live_bytes();
  // Even a GPU may take its memory from the host's.
  constexpr std::uint64_t for_the_worker = std::uint64_t{256} << 20;
  if (incident_.is_stall && live + for_the_worker > os::available_memory() / 4 * 3) {
    return "memory is too short to try it on another device";
  }
  if (candidate + 1 != inputs_.chain.size() &&
      live > inputs_.chain[candidate].device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)) {
    return "its memory is too small";
  }
  if (!share_a_driver(inputs_.chain.front().device, inputs_.chain[candidate].device)) {
    auto reason = inputs_.journal.image_needs().why_not_on(inputs_.chain[candidate].device);
    if (reason) return reason;
  }
  return inputs_.programs.why_not_on(candidate);
}

/// Whether, since the last full checkpoint, the host has read integers that floats decide.
bool Attempts::is_fragile() const {
  Changes changes;
  bool is_fragile = false;
  changes.retrace(inputs_.journal, [&](const JournalEntry& entry, std::span<const Access> found) {
    is_fragile &= changes.tainted().bytes != 0;
    if (entry.as<Read>() == nullptr || entry.state != JournalEntry::State::done) return;
    const Changes::Contents contents = changes.contents(found[0].buffer, found[0].range);
    is_fragile |=
        contents.element.kind != ElementType::real && (contents.variance & variance::device) != 0;
    if (entry.detail == Detail::value) changes.note_kept(found[0].buffer, found[0].range);
  });
  return is_fragile && changes.tainted().bytes != 0;
}

void Attempts::start(std::size_t candidate) {
  const DeviceInfo& device = inputs_.chain[candidate].device;
  auto backend = inputs_.chain[candidate].open();
  if (!backend) {
    return record(candidate, backend.error().during("starting {}", device.name()), Setback::fault);
  }
  if (incident_.is_stall || !replays_.empty()) {
    log(LogLevel::info, "the work is slow, so {} tries it too", device.name());
  }
  const bool changes_driver = !share_a_driver(device, inputs_.chain[incident_.failed].device);
  replays_.push_back(std::make_unique<Replay>(
      inputs_.journal, inputs_.programs, inputs_.chain,
      std::make_unique<Replica>(inputs_.programs, candidate, *std::move(backend)), changes_driver));
}

void Attempts::note_failure(const Replay& replay, const Error& error) {
  const std::size_t candidate = replay.candidate();
  log(LogLevel::info, "{} could not take the work on, and stopped while {}",
      inputs_.chain[candidate].device.name(), error.message);
  const bool is_interrupted_work = replay.has_reached_pending_work();
  Setback setback = Setback::fault;
  if (replay.has_disagreed()) {
    setback = Setback::disagreement;
  } else if (error.fault == Fault::caller && is_interrupted_work &&
             refuse_awaited(inputs_.journal, error)) {
    return policy_.note_setback(candidate, Setback::cured);
  } else if (const Doubt* doubt = replay.doubt(); doubt != nullptr && doubt->is_curable) {
    log(LogLevel::warn,
        "{} got another program wrong, which it now builds without optimisation: {}",
        inputs_.chain[candidate].device.name(), doubt->finding);
    return policy_.note_setback(candidate, Setback::cured);
  } else if (error.fault == Fault::kernel && is_interrupted_work) {
    setback = Setback::bad_kernel;
  } else if (error.fault == Fault::kernel || error.fault == Fault::timeout ||
             error.fault == Fault::wrong_result || error.code == CL_INVALID_PROGRAM_EXECUTABLE) {
    setback = Setback::hopeless;
  }
  Error failure = error;
  // A kernel's fault, or a limit that the user set, is no device's.
  if (setback != Setback::bad_kernel && error.fault != Fault::timeout)
    failure.fault = Fault::device;
  record(candidate, std::move(failure), setback);
}

void Attempts::note_relapse(std::size_t candidate, const Error& error) {
  record(candidate, error, Setback::fault);
}

void Attempts::record(std::size_t candidate, Error error, Setback setback) {
  policy_.note_setback(candidate, setback);
  Failure& failure = candidate == incident_.failed ? of_restart_ : of_move_;
  if (setback == Setback::disagreement) failure.disagreement = error;
  failure.last = std::move(error);
}

Error Attempts::final_error() const {
  if (const auto& last = of_move_.last;
      last && (last->fault == Fault::kernel || last->fault == Fault::timeout)) {
    return *last;
  }
  const std::optional<Error>& restart = of_restart_.most_telling();
  const std::optional<Error>& move = of_move_.most_telling();
  Error error = incident_.cause;
  if (restart) error.message += "; a fresh worker failed while " + restart->message;
  if (move) {
    error.message += "; the move elsewhere then failed while " + move->message;
  } else if (why_pinned_) {
    error.message += "; it cannot move elsewhere, as " + *why_pinned_;
  }
  return error;
}

}  // namespace surefoot
