#include "recovery/checkpoint/checkpoint_writer.hpp"

#include "support/log.hpp"

namespace surefoot {
namespace {

// Chunks of zeros are dropped as they arrive, so only these need memory.
constexpr std::uint64_t most_chunks_in_flight = 16;
constexpr std::size_t most_reads_in_flight = 512;

ByteRange replaced_by(const JournalEntry& entry, std::span<const Access> all,
                      const Access& access) {
  if (entry.refusable) return {};  // It may come to nothing.
  const bool has_facts = entry.kernel != nullptr && entry.program->are_facts_exact;
  return replaced_by(*entry.command, has_facts ? entry.facts() : nullptr, all, access);
}

/// Takes `replaced` out of `ranges`, if that leaves so little that a shadow is not worth its copy.
bool trim(std::vector<ByteRange>& ranges, ByteRange replaced) {
  if (replaced.size() == 0) return false;
  RangeSet left;
  for (const ByteRange range : ranges) left.add(range);
  const std::uint64_t before = left.bytes();
  left.remove(replaced);
  if (left.bytes() > before / 4) return false;
  ranges = left.ranges();
  return true;
}

}  // namespace

CheckpointWriter::CheckpointWriter(Replica& replica, ChunkPool& pool, Checkpoint empty,
                                   BufferRanges ranges, Shadows* shadows, bool uses_shadows)
    : replica_(replica),
      pool_(pool),
      shadows_(empty.is_full ? shadows : nullptr),
      uses_shadows_(uses_shadows),
      checkpoint_(std::move(empty)),
      unsaved_(std::move(ranges)) {}

void CheckpointWriter::take_from_reads(const Journal& journal, const Changes& changes) {
  std::erase_if(unsaved_, [&](const auto& pair) {
    const auto& [buffer, ranges] = pair;
    if (ranges.size() != 1 || !changes.is_used_since(buffer, journal.begin())) return false;
    const JournalEntry& last = journal[changes.last_use(buffer)];
    if (last.as<Read>() == nullptr || !last.record) return false;
    const std::vector<ByteRange> parts = split_at_chunks(ranges[0], pool_.chunk_size());
    const auto holds = [](const KeptPiece& piece, ByteRange part) {
      return piece.value && piece.extent.is_one_row() &&
             range_of(piece.in_buffer, piece.extent) == part;
    };
    if (!std::ranges::equal(last.record->pieces, parts, holds)) return false;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const HostMemory& value = last.record->pieces[index].value;
      const bool is_zeros = is_all_zeros(value.get(), parts[index].size());
      checkpoint_.saved.push_back({buffer, parts[index], is_zeros ? nullptr : value});
    }
    if (shadows_ != nullptr) shadows_->invalidate(buffer);
    return true;
  });
  asked_ = checkpoint_.saved.size();
}

void CheckpointWriter::make_way_for(const JournalEntry& entry, std::span<const Access> accesses,
                                    const Changes& changes, const Submission& how) {
  for (const Access& access : accesses) {
    auto buffer = unsaved_.extract(access.buffer);
    if (!buffer) continue;
    const ByteRange replaced = replaced_by(entry, accesses, access);
    const bool is_dead = replaced.contains({0, changes.size_of(access.buffer)});
    const bool is_trimmed = is_dead || trim(buffer.mapped(), replaced);
    if (is_trimmed && shadows_ != nullptr) shadows_->invalidate(access.buffer);
    if (is_dead) {
      checkpoint_.dead.push_back(access.buffer);
    } else {
      how_ = how;
      save(std::move(buffer), uses_shadows_ && !is_trimmed);
    }
  }
}

void CheckpointWriter::save_all(const Submission& how) {
  if (!unsaved_.empty()) how_ = how;
  while (!unsaved_.empty()) save(unsaved_.extract(unsaved_.begin()), uses_shadows_);
  ask();
}

void CheckpointWriter::save(BufferRanges::node_type buffer, bool uses_shadow) {
  const bool is_copied =
      shadows_ != nullptr && uses_shadow && shadows_->capture(buffer.key(), buffer.mapped(), how_);
  if (shadows_ != nullptr && !is_copied) shadows_->invalidate(buffer.key());
  Volume& volume = is_copied ? copied_ : downloaded_;
  ++volume.buffers;
  for (const ByteRange range : buffer.mapped()) {
    volume.bytes += range.size();
    if (is_copied) continue;
    for (const ByteRange part : split_at_chunks(range, pool_.chunk_size())) {
      checkpoint_.saved.push_back({buffer.key(), part});
    }
  }
}

bool CheckpointWriter::ask() {
  for (; !is_out_of_memory_ && asked_ < checkpoint_.saved.size(); ++asked_) {
    if (bytes_in_flight_ >= most_chunks_in_flight * pool_.chunk_size() ||
        reads_in_flight_ >= most_reads_in_flight) {
      return false;
    }
    auto& [buffer, range, contents] = checkpoint_.saved[asked_];
    contents = pool_.take(range.size());
    if (!contents) {
      // Those in flight may turn out to be zeros.
      is_out_of_memory_ = reads_in_flight_ == 0;
      return is_out_of_memory_;
    }
    replica_.submit(Read{buffer, {range.begin}, {range.size()}, contents}, how_,
                    {Replica::Purpose::save, asked_});
    bytes_in_flight_ += range.size();
    ++reads_in_flight_;
  }
  return true;
}

void CheckpointWriter::take(std::uint64_t number) {
  SavedRange& saved = checkpoint_.saved[number];
  bytes_in_flight_ -= saved.range.size();
  --reads_in_flight_;
  if (is_all_zeros(saved.contents.get(), saved.range.size())) saved.contents = nullptr;
  ask();
}

void CheckpointWriter::count_stall(Replica::Purpose purpose, Seconds time) {
  (purpose == Replica::Purpose::save ? download_time_ : copy_time_) += time;
}

bool CheckpointWriter::has_arrived() const {
  return reads_in_flight_ == 0 && (copied_.buffers == 0 || shadows_->is_idle()) &&
         (is_out_of_memory_ || (unsaved_.empty() && asked_ == checkpoint_.saved.size()));
}

std::optional<Checkpoint> CheckpointWriter::finish(Costs& costs) {
  std::uint64_t drained_bytes = 0;
  if (copied_.buffers != 0) {
    const auto drained = shadows_->take_saved();
    if (!drained) return std::nullopt;
    for (const SavedRange& saved : *drained) drained_bytes += saved.range.size();
    checkpoint_.saved.insert(checkpoint_.saved.end(), drained->begin(), drained->end());
  }
  if (is_out_of_memory_) return std::nullopt;
  // Beside other queues, the time also holds whatever it waited for there.
  if (how_.alone) {
    costs.download.learn(downloaded_.bytes, downloaded_.buffers, download_time_);
    costs.device_copy.learn(copied_.bytes, copied_.buffers, copy_time_);
  }
  log(LogLevel::debug,
      "{} checkpoint: {} bytes of {} buffers downloaded in {:.2f} ms, {} copied on the device in "
      "{:.2f} ms and {} of those drained, {} buffers spared",
      checkpoint_.is_full ? "full" : "partial", downloaded_.bytes, downloaded_.buffers,
      download_time_.count() * 1e3, copied_.bytes, copy_time_.count() * 1e3, drained_bytes,
      checkpoint_.dead.size());
  return std::move(checkpoint_);
}

}  // namespace surefoot
