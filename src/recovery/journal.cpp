#include "recovery/journal.hpp"

#include "support/copy.hpp"
#include "support/overloaded.hpp"

namespace surefoot {

std::vector<Allocate> Journal::buffers_at_begin() const {
  std::vector<Allocate> buffers;
  for (const auto& [id, record] : buffers_) {
    if (record.allocated < begin_) buffers.push_back({id, record.image.size()});
  }
  return buffers;
}

void Journal::append(const Command& command, Timed timed) {
  JournalEntry entry{command, timed};
  std::visit(Overloaded{
                 [&](const Build& build) {
                   entry.program = programs_[build.program] = std::make_shared<ProgramRecord>(
                       ProgramRecord{build, traits_of(*build.source)});
                 },
                 [&](const ReleaseProgram& release) { programs_.erase(release.program); },
                 [&](const Launch& launch) { entry.program = programs_.at(launch.program); },
                 [&](const Allocate& allocate) {
                   buffers_.emplace(allocate.buffer,
                                    BufferRecord{end(), {allocate.size, pool_->chunk_size()}});
                   live_bytes_ += allocate.size;
                 },
                 [&](const Free& free) { live_bytes_ -= image(free.buffer).size(); },
                 [](const auto&) {},
             },
             command);
  entries_.push_back(std::move(entry));
}

bool Journal::report(const Completion& completion) {
  JournalEntry& entry = (*this)[unreported_++];
  bool kept = true;
  if (completion.build) entry.program->report = completion.build;
  if (auto* write = std::get_if<Write>(&entry.command)) kept = keep_data(entry, *write);
  if (auto* read = std::get_if<Read>(&entry.command)) kept = keep_data(entry, *read);
  if (!whole_) drop_entries_before(unreported_);
  return kept;
}

template <typename Transfer>
bool Journal::keep_data(JournalEntry& entry, Transfer& transfer) {
  const Write data{transfer.buffer, transfer.in_buffer, transfer.extent, std::move(transfer.host),
                   transfer.in_host};
  if (!whole_ || entry.keep == Keep::nothing) return true;
  if (entry.keep == Keep::in_image) return buffers_.at(data.buffer).image.apply(data, *pool_);
  for (std::uint64_t done = 0; done < data.extent.bytes();) {
    const Piece piece = next_piece(data.extent, done, pool_->chunk_size());
    HostMemory copy = pool_->take(piece.extent.bytes());
    if (!copy) return false;
    const Layout in_host = piece.within(data.in_host);
    if (piece.extent.is_one_row()) {
      copy_bytes(copy.get(), data.host.get() + in_host.offset, piece.extent.width,
                 Needed::perhaps_never);
    } else {
      copy_box(copy.get(), packed(piece.extent), data.host.get(), in_host, piece.extent);
    }
    entry.kept.push_back({data.buffer, piece.within(data.in_buffer), piece.extent, std::move(copy),
                          packed(piece.extent)});
    done += piece.extent.bytes();
  }
  return true;
}

void Journal::commit(Sequence position, std::vector<SavedChunk> chunks) {
  for (SavedChunk& chunk : chunks) {
    buffers_.at(chunk.buffer).image.set_chunk(chunk.index, std::move(chunk.contents));
  }
  drop_entries_before(position);
  whole_ = true;
}

void Journal::lapse() {
  whole_ = false;
  drop_entries_before(unreported_);
  for (auto& [id, record] : buffers_) record.image.clear();
}

void Journal::drop_entries_before(Sequence position) {
  for (; begin_ < position; ++begin_) {
    if (const auto* free = std::get_if<Free>(&entries_.front().command)) {
      buffers_.erase(free->buffer);
    }
    entries_.pop_front();
  }
}

}  // namespace surefoot
