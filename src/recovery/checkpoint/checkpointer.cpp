#include "recovery/checkpoint/checkpointer.hpp"

#include <algorithm>
#include <bit>

#include "support/log.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t most_prepared_bytes = std::uint64_t{1} << 30;

}  // namespace

Checkpointer::Checkpointer(Journal& journal, Programs& programs, Changes& changes,
                           const JournalLimits& limits, double budget)
    : journal_(journal), programs_(programs), changes_(changes), limits_(limits), budget_(budget) {}

void Checkpointer::follow(Replica* replica) {
  writer_.reset();
  shadows_.reset();
  replica_ = replica;
  is_prepared_ = false;
  next_look_ = {};
  if (!journal_.is_whole()) journal_.lapse();
}

/// Where emptying the journal costs a download, it may grow by as much, so that those are fewer.
std::uint64_t Checkpointer::most_command_bytes() const {
  return limits_.most_command_bytes + std::min(limits_.most_command_bytes, last_costly_bytes_);
}

void Checkpointer::bound_spare_memory() {
  journal_.pool().keep_at_most(
      journal_.is_recording() ? 2 * journal_.live_bytes() + most_command_bytes() : 0);
}

/// The journal may hold the buffers twice. Commands get what the snapshots, and a checkpoint of all
/// that is dirty, leave of that.
std::uint64_t Checkpointer::allowance() const {
  const std::uint64_t room = std::min(2 * journal_.live_bytes(), journal_.pool().limit() / 2);
  const std::uint64_t taken = journal_.snapshot_bytes() +
                              std::max(changes_.dirty().bytes, writer_ ? dirty_bytes_at_begin_ : 0);
  return std::min(most_command_bytes(), journal_.pool().limit() / 2) + room - std::min(room, taken);
}

Seconds Checkpointer::cost_of_full() const {
  const Volume dirty = changes_.dirty();
  const std::uint64_t shadowed = shadows_ ? std::min(dirty.bytes, shadows_->ready_bytes()) : 0;
  return costs_.download.expected(dirty.bytes - shadowed, dirty.buffers) +
         costs_.device_copy.expected(shadowed, 0);
}

Seconds Checkpointer::interval() const {
  // A drain takes cores and some of the bus. It is rare while that leaves the replay short.
  constexpr Seconds short_replay{1.5};
  const Seconds between_drains =
      std::max(1.25 * last_drain_, std::min(10 * last_drain_, short_replay));
  return std::max(
      {limits_.shortest_interval, budget_.interval_for(cost_of_full()), between_drains});
}

bool Checkpointer::has_program_variables() const {
  return std::ranges::any_of(programs_.launched(), &ProgramRecord::may_have_variables);
}

void Checkpointer::earn() {
  const Deadline before = std::exchange(earned_until_, Clock::now());
  budget_.earn(earned_until_ - before);
}

bool Checkpointer::afford(Seconds cost, Urgency urgency) {
  earn();
  if (!budget_.affords(cost, urgency)) return false;
  budget_.spend(cost, urgency);
  return true;
}

void Checkpointer::begin(Sequence position, bool is_full, bool uses_shadows) {
  begun_at_ = Clock::now();
  command_bytes_at_begin_ = journal_.command_bytes();
  dirty_bytes_at_begin_ = (is_full ? changes_.dirty() : changes_.tainted()).bytes;
  variance_at_begin_ = changes_.variance_of_all();
  is_for_memory_ = false;
  writer_.emplace(*replica_, journal_.pool(), Checkpoint{position, is_full},
                  is_full ? changes_.take_dirty() : changes_.take_tainted(),
                  shadows_ ? &*shadows_ : nullptr, uses_shadows);
  if (!is_full) return;
  writer_->take_from_reads(journal_, changes_);
  work_since_full_ = next_look_ = {};
  is_prepared_ = false;
}

bool Checkpointer::make_way(const JournalEntry& entry, std::span<const Access> accesses,
                            const Submission& how) {
  if (entry.as<Allocate>() != nullptr) {
    bound_spare_memory();
    if (shadows_ && !shadows_->yield_to(journal_.live_bytes(), entry.queue)) return false;
  }
  if (!journal_.is_recording()) {
    try_to_resume(entry, accesses, how);
  } else {
    if (work_since_full_ >= next_look_) keep_replay_short(how);
    if (!keep_journal_small(entry, accesses, how)) return false;
  }
  if (writer_) {
    writer_->make_way_for(entry, accesses, changes_, how);
    if (!writer_->ask()) return false;
    // A checkpoint that needed nothing from the device ends here, and frees memory for this entry.
    advance();
  }
  if (const auto* free = entry.as<Free>()) {
    last_reads_.erase(free->buffer);
    if (shadows_) shadows_->note_free(free->buffer);
    bound_spare_memory();
  }
  return true;
}

void Checkpointer::note_snapshot_change(BufferId buffer) {
  if (shadows_) shadows_->invalidate(buffer);
}

void Checkpointer::keep_replay_short(const Submission& how) {
  next_look_ = work_since_full_ + limits_.shortest_interval / 8;
  if (writer_ && work_since_full_ >= limits_.shortest_interval) writer_->save_all(how);
  const std::uint64_t dirty = changes_.dirty().bytes;
  // With nothing dirty it is free, and still spares a replay the Reads before it.
  if (writer_ || work_since_full_ < limits_.shortest_interval / 2) return;
  if (dirty >= limits_.smallest_shadowed && may_shadow_ && !is_prepared_ &&
      replica_->backend().device().has_own_memory()) {
    if (!shadows_) shadows_.emplace(*replica_, journal_.pool(), limits_);
    shadows_->prepare(changes_, journal_.live_bytes());
  }
  is_prepared_ = true;
  if (work_since_full_ < interval()) {
    if (!has_shadows() && work_since_full_ >= interval() / 2) {
      journal_.pool().prepare(std::min(dirty, most_prepared_bytes));
    }
    return;
  }
  // Program-scope variables are in no checkpoint, so a replay must start from the beginning anyway.
  if (has_program_variables()) return;
  earn();
  budget_.spend(cost_of_full(), Urgency::urgent);
  begin(journal_.fed(), true, true);
  writer_->save_all(how);
}

bool Checkpointer::keep_journal_small(const JournalEntry& entry, std::span<const Access> accesses,
                                      const Submission& how) {
  std::uint64_t incoming = 0;
  bool replaces_a_buffer = false;
  if (const auto* write = entry.as<Write>();
      write != nullptr && changes_.is_used_since(write->buffer, journal_.begin())) {
    incoming = write->extent.bytes();
    replaces_a_buffer = incoming == changes_.size_of(write->buffer);
  }
  const auto wanted = [&] { return journal_.command_bytes() + incoming; };
  if (!writer_ && wanted() <= std::min(limits_.most_command_bytes, journal_.pool().limit()) / 4) {
    return true;
  }
  const auto is_tight = [&] { return wanted() > allowance() / 4 * 3; };
  if (is_tight()) commit_last_full();
  // If uploads and launches replace every dirty buffer, the checkpoint downloads nothing. So it
  // begins early, or at least while the journal still has room for those uploads. That is tried
  // ever more seldom where other buffers stay dirty.
  const bool may_come_free =
      replaces_a_buffer &&
      (costly_in_a_row_ == 0 ? wanted() > limits_.most_command_bytes / 2
                             : std::has_single_bit(costly_in_a_row_) &&
                                   wanted() + changes_.dirty().bytes > allowance() / 4 * 3);
  if (!writer_ && journal_.is_recording() && journal_.begin() != journal_.fed() &&
      (is_tight() || (may_come_free && !has_program_variables()))) {
    begin(journal_.fed(), true, true);
    is_for_memory_ = true;
  }
  if (!writer_) return true;
  writer_->make_way_for(entry, accesses, changes_, how);
  if (is_tight() || journal_.command_bytes() > command_bytes_at_begin_ + dirty_bytes_at_begin_) {
    writer_->save_all(how);
  }
  advance();
  // A cover may be waiting for this very entry.
  return !writer_ || wanted() <= allowance() || writer_->position() > journal_.fed();
}

Checkpointer::Urgency Checkpointer::urgency_of_read(BufferId buffer, Variance variance) {
  if (shadows_) shadows_->note_download();
  if ((variance & variance::order) == 0) return Urgency::routine;
  earn();
  const Volume tainted = changes_.tainted();
  const Seconds cost = costs_.download.expected(tainted.bytes, tainted.buffers);
  const Seconds since_last = earned_until_ - std::exchange(last_reads_[buffer], earned_until_);
  // A buffer that is read at every step would leave nothing for the others. And until the facts
  // have come, every launch counts as order-dependent.
  constexpr Seconds small_cost{1e-3};
  const bool is_frequent = since_last < 4 * cost;
  const bool is_a_guess = cost > small_cost && variance == variance::any;
  return is_frequent || is_a_guess ? Urgency::routine : Urgency::urgent;
}

bool Checkpointer::affords_cover() const {
  const Volume tainted = changes_.tainted();
  return budget_.affords(costs_.download.expected(tainted.bytes, tainted.buffers), Urgency::urgent);
}

bool Checkpointer::cover(Sequence position, Urgency urgency, const Submission& how) {
  const Volume tainted = changes_.tainted();
  if (writer_ || !journal_.is_whole() || tainted.bytes == 0) return false;
  const Seconds partial = costs_.download.expected(tainted.bytes, tainted.buffers);
  const Seconds full = costs_.download.expected(changes_.dirty().bytes, changes_.dirty().buffers);
  const bool is_full = full <= 1.5 * partial;
  if (!afford(is_full ? full : partial, urgency) || has_program_variables()) return false;
  // The host must have it all before the program sees its data, so shadows would only add a step.
  begin(position, is_full, false);
  writer_->save_all(how);
  return true;
}

bool Checkpointer::hurry(const Submission& how) {
  if (writer_) writer_->save_all(how);
  advance();
  return !writer_;
}

bool Checkpointer::save_everything(const Submission& how) {
  if (!writer_ && changes_.dirty().bytes != 0 && journal_.is_whole()) {
    begin(journal_.fed(), true, false);
  }
  return hurry(how) && changes_.dirty().bytes == 0;
}

void Checkpointer::take(const Replica::Step& step, Seconds gap) {
  if (step.tag.purpose == Replica::Purpose::upkeep) return;
  if (writer_ && step.tag.purpose != Replica::Purpose::drain) {
    writer_->count_stall(step.tag.purpose, gap);
  }
  step.tag.purpose == Replica::Purpose::save ? writer_->take(step.tag.number)
                                             : shadows_->take(step);
}

/// No next command may come to make room, so a program that has released its buffers gets their
/// memory back here.
void Checkpointer::shrink_while_idle() {
  const auto is_too_large = [&] {
    return journal_.is_whole() && journal_.command_bytes() > allowance();
  };
  if (is_too_large()) commit_last_full();
  if (!is_too_large()) return;
  if (!writer_) {
    begin(journal_.fed(), true, true);
    is_for_memory_ = true;
  }
  writer_->save_all({.alone = true});
  end_if_arrived();
}

void Checkpointer::advance() {
  if (shadows_) shadows_->advance();
  end_if_arrived();
  if (journal_.first_pending() == journal_.end()) shrink_while_idle();
}

void Checkpointer::end_if_arrived() {
  if (!writer_ || !writer_->has_arrived() || journal_.first_pending() < writer_->position()) return;
  if (is_for_memory_) {
    const bool is_cheap = writer_->saved_bytes() <= command_bytes_at_begin_ / 8;
    costly_in_a_row_ = is_cheap ? 0 : costly_in_a_row_ + 1;
    last_costly_bytes_ = is_cheap ? 0 : writer_->saved_bytes();
    bound_spare_memory();
  }
  auto checkpoint = writer_->finish(costs_);
  writer_.reset();
  if (!journal_.is_recording()) return;
  checkpoint ? settle(*std::move(checkpoint)) : lapse();
}

/// The work before the newest full checkpoint stays in the journal while that is cheap. It is the
/// evidence by which a move is checked: another device must compute that checkpoint from it. Still
/// older work can be done again if the device turns out to have been wrong.
void Checkpointer::settle(Checkpoint checkpoint) {
  const Sequence position = checkpoint.position;
  const bool is_full = checkpoint.is_full;
  if (is_full && dirty_bytes_at_begin_ != 0) commit_old(checkpoint.held_bytes());
  if (!journal_.is_recording()) return;
  journal_.add(std::move(checkpoint));
  if (!is_full) return;
  if (dirty_bytes_at_begin_ != 0)
    last_drain_ = has_shadows() ? Clock::now() - begun_at_ : Seconds();
  if (is_for_memory_ || !journal_.is_whole() ||
      journal_.command_bytes() > limits_.most_command_bytes / 3) {
    commit(position);
    journal_.begin_epoch();
  }
}

void Checkpointer::commit_old(std::uint64_t incoming) {
  constexpr std::size_t most_kept = 64;
  const auto& all = journal_.checkpoints();
  while (all.size() > most_kept ||
         journal_.command_bytes() + incoming > limits_.most_command_bytes / 6) {
    const auto oldest = std::ranges::find_if(all, &Checkpoint::is_full);
    if (oldest == all.end()) return;
    commit(oldest->position);
  }
}

void Checkpointer::commit_last_full() {
  const auto& all = journal_.checkpoints();
  const auto last = std::ranges::find_if(all.rbegin(), all.rend(), &Checkpoint::is_full);
  if (last != all.rend()) commit(last->position);
}

void Checkpointer::commit(Sequence position) {
  const bool resumes = !journal_.is_whole();
  if (!journal_.commit(position)) return lapse();
  if (resumes) log(LogLevel::info, "a failure of the driver can be recovered from again");
}

void Checkpointer::lapse() {
  log(std::exchange(has_warned_, true) ? LogLevel::info : LogLevel::warn,
      "host memory cannot hold a copy of {} MB of buffers, so until it can a failure of the driver "
      "cannot be recovered from",
      journal_.live_bytes() / 1'000'000);
  live_bytes_at_lapse_ = journal_.live_bytes();
  wait_to_resume_ = std::min(2 * wait_to_resume_, Seconds(60));
  resumes_at_ = deadline_in(wait_to_resume_);
  journal_.lapse();
  journal_.pool().keep_at_most(0);
  // The checkpoint's Reads in flight must still end before it is dropped.
  if (writer_) writer_->abandon();
}

/// Takes a checkpoint of everything, once there is much less of it or memory has come free.
void Checkpointer::try_to_resume(const JournalEntry& entry, std::span<const Access> accesses,
                                 const Submission& how) {
  const std::uint64_t live = journal_.live_bytes();
  const bool has_shrunk = live < std::min(live_bytes_at_lapse_, journal_.pool().limit()) / 2;
  if (writer_ || (!has_shrunk && Clock::now() < resumes_at_)) return;
  live_bytes_at_lapse_ = std::min(live_bytes_at_lapse_, live);
  resumes_at_ = deadline_in(wait_to_resume_);
  if (!journal_.pool().has_room_for(live)) return;
  journal_.resume();
  bound_spare_memory();
  changes_.note_lapse();
  begin(journal_.fed(), true, false);
  writer_->make_way_for(entry, accesses, changes_, how);
  writer_->save_all(how);
}

}  // namespace surefoot
