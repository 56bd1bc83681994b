#include "recovery/journal/journal.hpp"

#include <algorithm>

#include "support/overloaded.hpp"

namespace surefoot {
namespace {

constexpr std::uint64_t bytes_of_an_allocation = 32;

bool are_equal(const Launch& one, const Launch& other) {
  return one.grid == other.grid && one.arguments == other.arguments &&
         one.reachable == other.reachable;
}

std::uint64_t bytes_of_arguments(const Launch& launch) {
  std::uint64_t bytes = launch.arguments.size() * sizeof(Argument);
  for (const Argument& argument : launch.arguments) {
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      bytes += bytes_of_an_allocation + value->bytes.size();
    }
  }
  return bytes;
}

}  // namespace

Submission JournalEntry::submission() const {
  const KernelFacts* known = facts();
  return {.queue = queue,
          .timed = timed,
          .refusable = refusable,
          .alone = alone,
          .may_print =
              kernel != nullptr && program->may_print && (known == nullptr || known->may_print),
          .facts = known};
}

std::uint64_t Checkpoint::held_bytes() const {
  std::uint64_t bytes = saved.size() * sizeof(SavedRange);
  for (const SavedRange& one : saved) bytes += one.contents ? one.range.size() : 0;
  return bytes;
}

std::vector<Allocate> Journal::buffers_at_begin() const {
  std::vector<Allocate> buffers;
  for (const auto& [id, record] : buffers_) {
    if (record.allocated < begin_)
      buffers.push_back({id, record.snapshot.size(), {}, record.image, record.address});
  }
  std::ranges::sort(buffers, {}, &Allocate::buffer);
  return buffers;
}

void Journal::append(const Command& command, const Submission& how) {
  JournalEntry entry{.held_bytes = sizeof(JournalEntry),
                     .queue = how.queue,
                     .timed = how.timed,
                     .refusable = how.refusable,
                     .alone = how.alone};
  std::visit(Overloaded{
                 [&](const Launch&) { share_or_copy_launch(entry, command); },
                 [&](const Build& build) {
                   entry.program = programs_.add(build);
                   for (const SourceUnit& unit : build.source->units) {
                     entry.held_bytes += unit.text.size() + unit.spirv.size();
                   }
                 },
                 [&](const ReleaseProgram& release) { programs_.release(release.program); },
                 [&](const Allocate& allocate) {
                   buffers_.emplace(allocate.buffer, BufferRecord{end_,
                                                                  {allocate.buffer, allocate.size,
                                                                   pool_->chunk_size()},
                                                                  allocate.image,
                                                                  allocate.address});
                   if (allocate.image) image_needs_.note(*allocate.image);
                   live_bytes_ += allocate.size;
                 },
                 [&](const Free& free) { note_release(free.buffer); },
                 [](const auto&) {},
             },
             command);
  if (!entry.command) {
    entry.command = std::make_shared<Command>(command);
    entry.held_bytes += bytes_of_an_allocation + sizeof(Command);
  }
  entries_.push_back(std::move(entry));
  ++end_;
}

void Journal::share_or_copy_launch(JournalEntry& entry, const Command& command) {
  const auto& launch = std::get<Launch>(command);
  entry.program = programs_.at(launch.program);
  entry.program->is_launched = true;
  entry.kernel = &entry.program->kernels[launch.kernel];
  std::shared_ptr<Command>& last = entry.kernel->last_launch;
  if (!last || !are_equal(std::get<Launch>(*last), launch)) {
    last = std::make_shared<Command>(command);
    image_needs_.note(launch);
    entry.held_bytes += 2 * bytes_of_an_allocation + sizeof(Command) + bytes_of_arguments(launch);
  }
  entry.command = last;
}

JournalEntry& Journal::feed_next() {
  JournalEntry& entry = (*this)[fed_++];
  // A released buffer's snapshot stays for as long as this entry does.
  if (const auto* free = entry.as<Free>(); free != nullptr && buffers_.contains(free->buffer)) {
    entry.held_bytes += snapshot(free->buffer).held_bytes();
  }
  command_bytes_ += entry.held_bytes;
  return entry;
}

void Journal::finish(Sequence sequence, JournalEntry::State state) {
  JournalEntry& entry = (*this)[sequence];
  entry.state = state;
  if (auto* write = entry.as<Write>()) write->host = nullptr;
  if (auto* read = entry.as<Read>()) read->host = nullptr;
  if (const auto* allocate = entry.as<Allocate>();
      allocate != nullptr && state == JournalEntry::State::refused) {
    note_release(allocate->buffer);
    forget_buffer(allocate->buffer);
  }
  while (first_pending_ < fed_ && (*this)[first_pending_].state != JournalEntry::State::pending) {
    ++first_pending_;
  }
  if (!is_whole_) drop_entries_before(std::min(first_pending_, keeps_from_));
}

void Journal::hold(JournalEntry& entry, std::uint64_t bytes) {
  entry.held_bytes += bytes;
  command_bytes_ += bytes;
}

void Journal::keep(JournalEntry& entry, std::vector<KeptPiece> pieces) {
  for (const KeptPiece& piece : pieces) {
    hold(entry, sizeof piece + 4 * bytes_of_an_allocation + piece.samples.size() +
                    (piece.value ? piece.extent.bytes() : 0));
  }
  entry.own_record().pieces = std::move(pieces);
}

void Journal::keep_printed(JournalEntry& entry, const std::string& text) {
  hold(entry, sizeof(JournalEntry::Record) + text.size());
  entry.own_record().printed = text;
}

void Journal::keep_witness(JournalEntry& entry, SavedRange saved) {
  hold(entry, sizeof saved + saved.range.size());
  entry.own_record().witnesses.push_back(std::move(saved));
}

void Journal::forget_value(JournalEntry& entry) {
  for (KeptPiece& piece : entry.own_record().pieces) {
    if (!std::exchange(piece.value, nullptr)) continue;
    entry.held_bytes -= piece.extent.bytes();
    command_bytes_ -= piece.extent.bytes();
  }
}

template <typename Change>
bool Journal::change_snapshot(BufferId buffer, const Change& change) {
  Snapshot& snapshot = buffers_.at(buffer).snapshot;
  snapshot_bytes_ -= snapshot.held_bytes();
  const bool is_changed = change(snapshot);
  snapshot_bytes_ += snapshot.held_bytes();
  return is_changed;
}

bool Journal::apply_to_snapshot(JournalEntry& entry) {
  entry.is_in_snapshot = true;
  if (const auto* write = entry.as<Write>()) {
    return change_snapshot(write->buffer,
                           [&](Snapshot& snapshot) { return snapshot.apply(*write, *pool_); });
  }
  const Fill& fill = *entry.as<Fill>();
  return change_snapshot(fill.buffer, [&](Snapshot& snapshot) {
    return std::ranges::all_of(
        split_at_chunks({fill.offset, fill.offset + fill.size}, pool_->chunk_size()),
        [&](ByteRange part) { return snapshot.apply(SavedRange{fill.buffer, part}, *pool_); });
  });
}

void Journal::add(Checkpoint checkpoint) {
  command_bytes_ += checkpoint.held_bytes();
  checkpoints_.push_back(std::move(checkpoint));
}

bool Journal::commit(Sequence position) {
  while (!checkpoints_.empty() && checkpoints_.front().position <= position) {
    const Checkpoint checkpoint = std::move(checkpoints_.front());
    checkpoints_.pop_front();
    command_bytes_ -= checkpoint.held_bytes();
    if (!checkpoint.is_full) continue;
    for (const SavedRange& saved : checkpoint.saved) {
      const auto apply = [&](Snapshot& snapshot) { return snapshot.apply(saved, *pool_); };
      if (!change_snapshot(saved.buffer, apply)) return false;
    }
    for (const BufferId buffer : checkpoint.dead) {
      change_snapshot(buffer, [](Snapshot& snapshot) { return snapshot.clear(), true; });
    }
  }
  drop_entries_before(position);
  is_whole_ = true;
  return true;
}

bool Journal::distrust(Sequence position, bool has_escaped) {
  for (Sequence sequence = std::max(position, begin_); sequence < fed_; ++sequence) {
    if (const auto& record = (*this)[sequence].record) record->witnesses.clear();
  }
  if (!has_escaped) return true;
  doubted_from_ = std::min(doubted_from_, position);
  for (; !checkpoints_.empty() && checkpoints_.back().position > position;
       checkpoints_.pop_back()) {
    command_bytes_ -= checkpoints_.back().held_bytes();
  }
  return begin_ <= position;
}

void Journal::lapse() {
  is_whole_ = false;
  keeps_from_ = never;
  for (const Checkpoint& checkpoint : std::exchange(checkpoints_, {})) {
    command_bytes_ -= checkpoint.held_bytes();
  }
  drop_entries_before(first_pending_);
  for (auto& [id, record] : buffers_) record.snapshot.clear();
  snapshot_bytes_ = 0;
}

/// A buffer that was refused is still released by its owner.
void Journal::note_release(BufferId buffer) {
  const auto found = buffers_.find(buffer);
  if (found != buffers_.end() && std::exchange(found->second.is_live, false)) {
    live_bytes_ -= found->second.snapshot.size();
  }
}

void Journal::forget_buffer(BufferId buffer) {
  if (const auto record = buffers_.extract(buffer)) {
    snapshot_bytes_ -= record.mapped().snapshot.held_bytes();
  }
}

void Journal::drop_entries_before(Sequence position) {
  for (; begin_ < position; ++begin_) {
    const JournalEntry& entry = entries_.front();
    if (entry.kernel != nullptr) {
      entry.kernel->is_past_replay = true;
    } else if (const auto* free = entry.as<Free>()) {
      forget_buffer(free->buffer);
    }
    command_bytes_ -= entry.held_bytes;
    entries_.pop_front();
  }
}

}  // namespace surefoot
