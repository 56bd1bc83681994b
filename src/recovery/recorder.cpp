#include "recovery/recorder.hpp"

#include <algorithm>

#include "support/log.hpp"

namespace surefoot {
namespace {

// What a checkpoint costs on a fast machine. Real times then correct it.
constexpr double fast_bytes_per_second = 12e9;
constexpr Seconds fast_time_per_chunk{20e-6};

// Chunks of zeros are dropped as they arrive, so only these need memory.
constexpr std::uint64_t most_chunks_in_flight = 16;
constexpr std::size_t most_reads_in_flight = 512;

constexpr std::uint64_t most_prepared_bytes = std::uint64_t{1} << 30;

}  // namespace

void Recorder::follow(Replica& replica, bool the_last) {
  replica_ = &replica;
  the_last_ = the_last;
  cut_.reset();
  may_print_.reset();
  held_.reset();
  changes_.take_changed();
  for (Sequence fed = journal_.begin(); fed < replica.next(); ++fed) {
    if (fed >= journal_.unreported()) plan(fed);
    changes_.note(journal_[fed]);
  }
}

bool Recorder::is_protecting() const {
  return !the_last_ && (journal_.is_whole() || (cut_ && !cut_->abandoned));
}

Seconds Recorder::expected_cost() const {
  return Seconds(static_cast<double>(changes_.changed_bytes()) / fast_bytes_per_second) +
         fast_time_per_chunk * changes_.changed_chunks();
}

Seconds Recorder::interval() const {
  return std::max(limits_.shortest_interval, expected_cost() * slowness_ / limits_.share_of_time);
}

bool Recorder::fits_in_commands(const JournalEntry& next, std::uint64_t bytes) const {
  const std::uint64_t wanted = changes_.held_bytes() + bytes;
  if (wanted <= limits_.most_command_bytes) return true;
  if (cut_) return false;
  // The journal may hold the buffers twice, but a checkpoint needs room only for what has changed.
  // Lending the rest to commands spaces out the checkpoints of a job that streams uploads.
  const std::uint64_t at_checkpoint =
      wanted + journal_.live_bytes() + changes_.changed_bytes() + changes_.most_changed_by(next);
  return at_checkpoint <= std::min(worth_holding(), pool_->limit() / 2);
}

bool Recorder::needs_checkpoint_before(const JournalEntry& entry) const {
  if (const auto* write = std::get_if<Write>(&entry.command)) {
    if (changes_.has_used(write->buffer) && !fits_in_commands(entry, write->extent.bytes())) {
      return true;
    }
  }
  if (const auto* read = std::get_if<Read>(&entry.command);
      read != nullptr && changes_.sees_unrepeatable(*read) &&
      !(changes_.sees_all_unrepeatable(*read) && fits_in_commands(entry, read->extent.bytes()))) {
    return true;
  }
  if (changes_.held_bytes() == 0) return false;
  return !fits_in_commands(entry, 0) || (!cut_ && work_since_cut_ >= interval());
}

void Recorder::plan(Sequence sequence) {
  JournalEntry& entry = journal_[sequence];
  entry.keep = Keep::nothing;
  if (!is_protecting()) return;
  if (const auto* write = std::get_if<Write>(&entry.command)) {
    entry.keep = changes_.has_used(write->buffer) ? Keep::by_value : Keep::in_image;
  } else if (const auto* read = std::get_if<Read>(&entry.command)) {
    if (changes_.sees_unrepeatable(*read)) entry.keep = Keep::by_value;
  } else if (const auto* launch = std::get_if<Launch>(&entry.command);
             launch != nullptr && entry.program->traits.prints.has(launch->kernel) &&
             changes_.is_unrepeatable(entry)) {
    may_print_ = sequence;
  }
}

void Recorder::feed(std::size_t window) {
  while (ask_for_chunks() && !may_print_ && replica_->next() < journal_.end() &&
         replica_->in_flight() < window && replica_->prepare_next()) {
    JournalEntry& entry = journal_[replica_->next()];
    if (replica_->next() >= journal_.unreported()) {
      if (is_protecting() && needs_checkpoint_before(entry)) {
        if (cut_) return;
        if (const auto* write = std::get_if<Write>(&entry.command)) changes_.note_coming(*write);
        begin_cut();
        finish_cut();
        continue;
      }
      plan(replica_->next());
    }
    replica_->feed_next();
    if (!the_last_) changes_.note(entry);
  }
}

void Recorder::count_work(Seconds time) {
  if (cut_ && journal_.unreported() + (held_ ? 1 : 0) >= cut_->position) {
    cut_->spent += time;
    return;
  }
  work_since_cut_ += time;
  if (!pool_prepared_ && is_protecting() && work_since_cut_ >= interval() / 4) {
    pool_prepared_ = true;
    pool_->prepare(std::min(changes_.changed_bytes(), most_prepared_bytes));
  }
}

std::optional<Completion> Recorder::take(Replica::Step step) {
  if (step.purpose == Replica::Purpose::replay) return std::nullopt;
  if (step.purpose == Replica::Purpose::checkpoint) {
    take_chunk();
    return finish_cut();
  }
  if (may_print_ == journal_.unreported()) {
    if (is_protecting() && !step.completion.printed.empty()) {
      held_ = std::move(step.completion);
      begin_cut();
      return finish_cut();
    }
    may_print_.reset();
  }
  report(step.completion);
  finish_cut();
  try_to_resume();
  return std::move(step.completion);
}

void Recorder::report(const Completion& completion) {
  const Command& command = journal_[journal_.unreported()].command;
  const bool resizes =
      std::holds_alternative<Allocate>(command) || std::holds_alternative<Free>(command);
  if (the_last_ && journal_.is_whole()) {
    journal_.lapse();
    pool_->keep_at_most(0);
  }
  const JournalEntry& entry = journal_[journal_.unreported()];
  const auto* write = entry.keep == Keep::by_value ? std::get_if<Write>(&command) : nullptr;
  const std::uint64_t uploaded = write != nullptr ? write->extent.bytes() : 0;
  if (!journal_.report(completion)) run_out_of_memory();
  // More uploads like it are likely, and would otherwise wait for fresh pages.
  if (uploaded >= limits_.chunk_size && is_protecting()) {
    pool_->prepare(std::min(2 * uploaded, limits_.most_command_bytes));
  }
  if (resizes && is_protecting()) pool_->keep_at_most(worth_holding());
}

std::uint64_t Recorder::worth_holding() const {
  return 2 * journal_.live_bytes() + limits_.most_command_bytes;
}

void Recorder::begin_cut() {
  const Seconds expected = expected_cost();
  cut_ = Checkpoint{
      .position = replica_->next(), .chunks = changes_.take_changed(), .expected = expected};
  work_since_cut_ = {};
  pool_prepared_ = false;
  ask_for_chunks();
}

/// Returns whether later commands may follow.
bool Recorder::ask_for_chunks() {
  if (!cut_) return true;
  Checkpoint& cut = *cut_;
  while (!cut.abandoned && cut.asked < cut.chunks.size()) {
    if (cut.bytes_in_flight >= most_chunks_in_flight * limits_.chunk_size ||
        cut.asked - cut.arrived >= most_reads_in_flight) {
      return false;
    }
    SavedChunk& chunk = cut.chunks[cut.asked];
    const std::uint64_t size = journal_.image(chunk.buffer).size_of_chunk(chunk.index);
    chunk.contents = pool_->take(size);
    if (!chunk.contents) {
      // Those in flight may turn out to be zeros.
      if (cut.asked != cut.arrived) return false;
      run_out_of_memory();
      break;
    }
    replica_->read_for_checkpoint(
        {chunk.buffer, {chunk.index * limits_.chunk_size}, {size}, chunk.contents});
    cut.bytes_in_flight += size;
    ++cut.asked;
  }
  return true;
}

void Recorder::take_chunk() {
  SavedChunk& chunk = cut_->chunks[cut_->arrived++];
  const std::uint64_t size = journal_.image(chunk.buffer).size_of_chunk(chunk.index);
  cut_->bytes_in_flight -= size;
  if (is_all_zeros(chunk.contents.get(), size)) chunk.contents = nullptr;
  ask_for_chunks();
}

/// Ends the checkpoint if it is whole, or abandoned, and returns the completion that it held up.
std::optional<Completion> Recorder::finish_cut() {
  if (!cut_ || cut_->arrived < (cut_->abandoned ? cut_->asked : cut_->chunks.size())) {
    return std::nullopt;
  }
  if (held_) {
    report(*held_);
    may_print_.reset();
  }
  if (journal_.unreported() < cut_->position) return std::nullopt;
  Checkpoint cut = *std::exchange(cut_, std::nullopt);
  if (!cut.abandoned) {
    log(LogLevel::debug, "checkpoint of {} chunks in {:.1f} ms", cut.chunks.size(),
        cut.spent.count() * 1e3);
    journal_.commit(cut.position, std::move(cut.chunks));
    // A small checkpoint's time is mostly noise.
    if (cut.expected >= limits_.shortest_interval * limits_.share_of_time / 8) {
      slowness_ = std::clamp((slowness_ + cut.spent / cut.expected) / 2, 0.25, 100.0);
    }
  }
  return std::exchange(held_, std::nullopt);
}

void Recorder::run_out_of_memory() {
  log(LogLevel::warn,
      "host memory cannot hold a copy of {} MB of buffers, so until they shrink a failure of the "
      "driver cannot be recovered from",
      journal_.live_bytes() / 1'000'000);
  live_bytes_at_lapse_ = journal_.live_bytes();
  journal_.lapse();
  if (cut_) cut_->abandoned = true;
  pool_->keep_at_most(0);
}

/// After a lapse, takes a checkpoint of everything once there is much less of it.
void Recorder::try_to_resume() {
  if (the_last_ || journal_.is_whole() || cut_ || journal_.begin() != journal_.end() ||
      journal_.live_bytes() > std::min(live_bytes_at_lapse_, pool_->limit()) / 2) {
    return;
  }
  changes_.take_changed();
  for (const Allocate& allocate : journal_.buffers_at_begin())
    changes_.note_unknown(allocate.buffer);
  pool_->keep_at_most(worth_holding());
  begin_cut();
  finish_cut();
}

}  // namespace surefoot
