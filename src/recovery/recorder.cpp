#include "recovery/recorder.hpp"

#include <algorithm>

#include "hal/refusal.hpp"

namespace surefoot {
namespace {

using Urgency = Checkpointer::Urgency;

/// The device is fed about this far ahead. Checkpoints are placed as it is fed, so feeding it all
/// that a program has queued would put them off for as long.
constexpr Seconds work_in_flight{0.05};
constexpr double smallest_window = 8;
constexpr double largest_window = 512;

/// A recovery needs memory of its own for the Reads that it runs again.
constexpr std::uint64_t most_pending_read_bytes = std::uint64_t{1} << 30;
constexpr std::size_t most_pending_reads = 512;

constexpr double hashed_bytes_per_second = 40e9;
constexpr double copied_bytes_per_second = 20e9;

}  // namespace

Recorder::Recorder(Journal& journal, Programs& programs, std::shared_ptr<PinnedAllocator> pinned,
                   const JournalLimits& limits, double budget)
    : journal_(journal),
      programs_(programs),
      pinned_(std::move(pinned)),
      limits_(limits),
      checkpointer_(journal, programs, changes_, limits, budget) {}

void Recorder::follow(Replica* replica) {
  replica_ = replica;
  checkpointer_.follow(replica);
  is_racing_ = is_resting_ = awaits_cover_ = awaits_witnesses_ = false;
  witnesses_.forget();
  planned_read_.reset();
  printing_.reset();
  since_step_ = {};
  has_stale_changes_ = false;
  if (replica != nullptr) changes_.retrace(journal_);
}

void Recorder::append(const Command& command, const Submission& how) {
  journal_.append(command, how);
  if (pending_[how.queue]++ != 0 && !how.refusable) return;
  if (how.queue >= QueueId::first_program) busy_program_queues_.insert(how.queue);
  // The first command of an idle queue must not wait for another queue's backlog to shrink.
  if (how.refusable || !is_housekeeping(command)) hurried_until_ = journal_.end();
}

bool Recorder::has_room_in_flight() const {
  const auto in_flight = static_cast<double>(journal_.fed() - journal_.first_pending());
  if (journal_.fed() < hurried_until_ || in_flight < smallest_window) return true;
  // Entries may have ended behind one that is slow.
  return std::min(in_flight, static_cast<double>(replica_->in_flight())) <
         std::clamp(work_in_flight / usual_step_, smallest_window, largest_window);
}

Result<void> Recorder::feed() {
  while (journal_.fed() < journal_.end() && !is_resting_ && !printing_ && !withholds_endings() &&
         checkpointer_.lets_pass() && has_room_in_flight()) {
    refresh_changes();
    JournalEntry& entry = journal_[journal_.fed()];
    if (entry.kernel != nullptr) {
      const auto is_built = replica_->prepare(entry.program);
      if (!is_built) return is_built.error().during("{}", describe(*journal_.feed_next().command));
      if (!*is_built) break;
    }
    Submission how = entry.submission();
    accesses(*entry.command, how.facts, accesses_);
    if (!make_way(entry)) break;
    start(entry, how);
  }
  return {};
}

/// A checkpoint's commands are cheapest on the program's own queue, but must not hold up one queue
/// behind another.
Submission Recorder::own_submission(const JournalEntry& next) const {
  if (!next.alone) return {.queue = QueueId::checkpoint};
  return {.queue = next.queue >= QueueId::first_program ? next.queue : last_program_queue_,
          .alone = !checkpointer_.is_draining()};
}

bool Recorder::make_way(JournalEntry& entry) {
  // A Write's data is kept as it is fed, so it must be there by then.
  if (entry.as<Write>() != nullptr && !reads_.empty()) {
    const ByteRange source = host_access(*entry.command).value_or(Access()).range;
    const auto fills_source = [&](const PendingRead& read) {
      return read.addresses.overlaps(source);
    };
    if (std::ranges::any_of(reads_, fills_source)) return false;
  }
  if (is_racing_ && checkpointer_.is_writing()) return false;
  if (!is_racing_ && !checkpointer_.make_way(entry, accesses_, own_submission(entry))) return false;
  if (const auto* read = entry.as<Read>()) return make_way_for_read(entry, *read);
  const bool needs_quiet = checkpointer_.covers_everything() && entry.kernel != nullptr &&
                           prints_unrepeatably(entry, entry.submission());
  return !needs_quiet || is_ready_to_cover(entry);
}

/// Whether a cover that begins with the next entry will count as soon as that has ended.
bool Recorder::is_ready_to_cover(const JournalEntry& next) {
  return !is_racing_ && journal_.first_pending() == journal_.fed() &&
         checkpointer_.hurry(own_submission(next));
}

bool Recorder::make_way_for_read(JournalEntry& entry, const Read& read) {
  if (planned_read_ == journal_.fed()) return true;
  if (!reads_.empty() && (read_bytes_ + read.extent.bytes() > most_pending_read_bytes ||
                          reads_.size() >= most_pending_reads)) {
    return false;
  }
  if (!journal_.is_recording() || entry.is_probe()) return true;
  const ByteRange range = accesses_.front().range;
  const Changes::Contents contents = changes_.contents(read.buffer, range);
  const Variance variance =
      contents.variance | (contents.is_computed ? checkpointer_.unsettled_variance() : 0);
  if (!next_read_ || next_read_->sequence != journal_.fed()) {
    next_read_ = {journal_.fed(), checkpointer_.urgency_of_read(read.buffer, variance),
                  Clock::now()};
  }
  const Urgency urgency = next_read_->urgency;
  const bool must_cover = variance != 0 && checkpointer_.covers_everything();
  const bool would_cover =
      must_cover || (urgency == Urgency::urgent && checkpointer_.affords_cover());
  const bool is_sure = would_cover && is_ready_to_cover(entry);
  if (would_cover && !is_sure) {
    const Seconds waited = Clock::now() - next_read_->since;
    if (must_cover || waited < limits_.longest_wait_to_cover) return false;
    checkpointer_.charge(waited);
  }
  planned_read_ = journal_.fed();
  entry.detail = detail_of(read, variance, urgency);
  if (variance == 0 || is_racing_) return true;
  if (entry.detail == Detail::value && range.size() == read.extent.bytes()) {
    changes_.note_kept(read.buffer, range);
  }
  // Ahead of the Read on its own queue, the cover is there before the program sees the data.
  const bool goes_ahead = is_sure || !busy_program_queues_.has_other_than(entry.queue);
  checkpointer_.cover(journal_.fed() + 1, urgency,
                      goes_ahead ? Submission{.queue = entry.queue, .alone = entry.alone}
                                 : Submission{.queue = QueueId::checkpoint});
  return checkpointer_.lets_pass();
}

/// One more pass over a large Read costs little beside the copy from staging memory. Pinned memory
/// has no such copy to hide behind, so there it comes out of the budget.
Detail Recorder::detail_of(const Read& read, Variance variance, Urgency urgency) {
  const auto bytes = static_cast<double>(read.extent.bytes());
  if (read.extent.bytes() <= limits_.largest_small_read) return Detail::value;
  const bool is_free = !pinned_ || !pinned_->contains(read.host.get() + read.in_host.offset);
  if (variance != 0 &&
      (is_free || checkpointer_.afford(Seconds(bytes / copied_bytes_per_second), urgency))) {
    return Detail::value;
  }
  return is_free || checkpointer_.afford(Seconds(bytes / hashed_bytes_per_second), Urgency::routine)
             ? Detail::hash
             : Detail::samples;
}

bool Recorder::prints_unrepeatably(const JournalEntry& entry, const Submission& how) const {
  if (!how.may_print || entry.kernel == nullptr) return false;
  const Variance own = how.facts != nullptr ? how.facts->printed : variance::any;
  return ((own | changes_.variance_of(accesses_) | checkpointer_.unsettled_variance()) &
          variance::order) != 0;
}

void Recorder::start(JournalEntry& entry, Submission& how) {
  const Sequence sequence = journal_.fed();
  const Replica::Tag tag{Replica::Purpose::entry, sequence};
  how.position = sequence;
  how.alone = how.alone && !checkpointer_.is_draining();
  if (entry.as<Build>() != nullptr) {
    replica_->build(entry.program, entry.queue, tag);
  } else {
    replica_->submit(*entry.command, how, tag);
  }
  journal_.feed_next();
  if (entry.queue >= QueueId::first_program) last_program_queue_ = entry.queue;
  if (entry.kernel != nullptr) {
    if (journal_.is_whole() && !is_racing_ && prints_unrepeatably(entry, how)) printing_ = sequence;
    // A launch that is refused may leave its buffers without memory, so its witnesses wait.
    if (entry.kernel->witnessed_in != journal_.epoch() && !entry.refusable && !is_racing_) {
      witnesses_.ask(*replica_, accesses_, {.queue = how.queue, .alone = how.alone});
    }
  } else if (const auto* read = entry.as<Read>()) {
    reads_.push_back({sequence, host_access(*entry.command).value_or(Access()).range});
    read_bytes_ += read->extent.bytes();
  } else if (const auto* free = entry.as<Free>()) {
    last_large_values_.erase(free->buffer);
  } else if (journal_.is_recording()) {
    keep_written(entry);
  }
  changes_.note(entry, sequence, accesses_);
}

/// The device is at work on the Write meanwhile.
void Recorder::keep_written(JournalEntry& entry) {
  const auto* write = entry.as<Write>();
  const auto* fill = entry.as<Fill>();
  if (write == nullptr &&
      (fill == nullptr || !is_all_zeros(fill->pattern.data(), fill->pattern.size()))) {
    return;
  }
  const BufferId buffer = accesses_.front().buffer;
  if (journal_.is_whole() && !is_racing_ && !changes_.is_used_since(buffer, journal_.begin())) {
    checkpointer_.note_snapshot_change(buffer);
    if (!journal_.apply_to_snapshot(entry)) checkpointer_.lapse();
  } else if (write != nullptr) {
    auto pieces = keep_by_value(*write, journal_.pool());
    if (!pieces) return checkpointer_.lapse();
    journal_.keep(entry, *std::move(pieces));
    // More uploads like it are likely, and would otherwise wait for fresh pages.
    journal_.pool().prepare(std::min(write->extent.bytes(), limits_.most_command_bytes));
  }
}

bool Recorder::come_to_rest() {
  is_resting_ = true;
  // A cover may be waiting for its Read.
  if (planned_read_ == journal_.fed()) is_resting_ = false;
  return is_resting_ && journal_.first_pending() == journal_.fed() &&
         checkpointer_.save_everything({.alone = true}) && replica_->in_flight() == 0;
}

void Recorder::count_work(Seconds elapsed) {
  since_step_ += elapsed;
  if (journal_.first_pending() != journal_.fed()) checkpointer_.count_work(elapsed);
}

void Recorder::take(const Replica::Step& step) {
  if (step.tag.purpose == Replica::Purpose::witness) {
    witnesses_.take(step.tag.number);
    return;
  }
  if (step.tag.purpose != Replica::Purpose::entry) {
    // A drain runs beside the job, so its steps say nothing of the job's pace.
    const bool is_beside = step.tag.purpose == Replica::Purpose::drain;
    checkpointer_.take(step, is_beside ? Seconds() : std::exchange(since_step_, {}));
    return;
  }
  usual_step_ += (std::exchange(since_step_, {}) - usual_step_) / 16;
  if (printing_ == step.tag.number) {
    printing_.reset();
    awaits_cover_ = !step.completion.printed.empty() &&
                    journal_.first_pending() == step.tag.number &&
                    checkpointer_.cover(journal_.fed(), Urgency::urgent, {.alone = true});
  }
  if (const JournalEntry& entry = journal_[step.tag.number];
      entry.refusable && entry.kernel != nullptr && !step.completion.error &&
      step.tag.number + 1 == journal_.fed() && !witnesses_.are_arriving()) {
    accesses(*entry.command, entry.facts(), accesses_);
    awaits_witnesses_ =
        witnesses_.ask(*replica_, accesses_, {.queue = entry.queue, .alone = entry.alone});
  }
}

void Recorder::cover(const std::vector<Ending>& endings) {
  const auto shows_data = [](const Ending& ending) {
    return ending.data || !ending.completion.printed.empty();
  };
  awaits_cover_ = std::ranges::any_of(endings, shows_data) &&
                  checkpointer_.cover(journal_.fed(), Urgency::urgent, {.alone = true});
}

void Recorder::finish(Ending& ending) {
  awaits_cover_ = awaits_witnesses_ = false;
  JournalEntry& entry = journal_[ending.sequence];
  const Completion& completion = ending.completion;
  if (--pending_[entry.queue] == 0) busy_program_queues_.erase(entry.queue);
  if (entry.kernel != nullptr) {
    if (replica_->candidate() == 0) entry.program->has_run_on_first = true;
    if (!completion.printed.empty()) journal_.keep_printed(entry, completion.printed);
  } else if (const auto* read = entry.as<Read>()) {
    std::erase_if(reads_, [&](const PendingRead& one) { return one.sequence == ending.sequence; });
    read_bytes_ -= read->extent.bytes();
    if (ending.data && !completion.error) {
      copy_box(read->host.get(), read->in_host, ending.data.get(), packed(read->extent),
               read->extent);
    }
    if (!completion.error && journal_.is_recording() && !entry.is_probe()) {
      keep_seen(entry, ending.sequence, *read);
    }
  } else if (completion.build && completion.build->status == CL_SUCCESS) {
    programs_.request_facts(*entry.program);
  }
  const bool has_left_changes =
      completion.error && entry.kernel != nullptr && !refuses_the_grid(completion.error->code);
  journal_.finish(ending.sequence,
                  completion.error ? JournalEntry::State::refused : JournalEntry::State::done);
  // Its buffers may have no memory on the device, so no checkpoint must ask for them.
  has_stale_changes_ |= has_left_changes;
  refresh_changes();
}

/// A checkpoint that is being written has taken some of the changes, and must end first.
void Recorder::refresh_changes() {
  if (!has_stale_changes_ || checkpointer_.is_writing()) return;
  changes_.retrace(journal_);
  has_stale_changes_ = false;
}

void Recorder::keep_seen(JournalEntry& entry, Sequence sequence, const Read& read) {
  if (read.extent.bytes() <= limits_.largest_small_read) {
    auto pieces = keep_by_value(read, journal_.pool());
    return pieces ? journal_.keep(entry, *std::move(pieces)) : checkpointer_.lapse();
  }
  if (entry.detail == Detail::value) {
    // A stream of frames would fill the journal with data that nothing can ask for again.
    const auto [last, is_first] = last_large_values_.try_emplace(read.buffer, sequence);
    const Sequence earlier = std::exchange(last->second, sequence);
    if (!is_first && earlier >= journal_.begin() && !checkpointer_.covers_everything()) {
      const Read& old = *journal_[earlier].as<Read>();
      if (read.extent.is_one_row() &&
          range_of(read.in_buffer, read.extent).contains(range_of(old.in_buffer, old.extent))) {
        journal_.forget_value(journal_[earlier]);
      }
    }
  }
  std::vector<KeptPiece> pieces = observe(read, entry.detail, journal_.pool());
  const auto lacks_value = [](const KeptPiece& piece) { return !piece.value; };
  if (std::ranges::any_of(pieces, lacks_value)) entry.detail = std::min(entry.detail, Detail::hash);
  journal_.keep(entry, std::move(pieces));
}

}  // namespace surefoot
