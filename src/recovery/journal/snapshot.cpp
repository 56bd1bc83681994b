#include "recovery/journal/snapshot.hpp"

#include <algorithm>
#include <cstring>

namespace surefoot {

Command SavedRange::restoring() const {
  if (contents) return Write{buffer, {range.begin}, {range.size()}, contents};
  // Drivers fill far more quickly with words than with bytes.
  return Fill{buffer, range.begin, range.size(), Bytes((range.begin | range.end) % 4 == 0 ? 4 : 1)};
}

std::vector<ByteRange> split_at_chunks(ByteRange range, std::uint64_t chunk_size) {
  std::vector<ByteRange> parts;
  for (std::uint64_t begin = range.begin; begin < range.end; begin = parts.back().end) {
    parts.push_back({begin, std::min(range.end, (begin / chunk_size + 1) * chunk_size)});
  }
  return parts;
}

bool is_all_zeros(const std::byte* data, std::uint64_t size) {
  return data[0] == std::byte{0} && std::memcmp(data, data + 1, size - 1) == 0;
}

ByteRange Snapshot::range_of_chunk(std::uint64_t index) const {
  return {index * chunk_size_, std::min(size_, (index + 1) * chunk_size_)};
}

void Snapshot::set_chunk(std::uint64_t index, HostMemory contents) {
  HostMemory& chunk = chunks_[index];
  if (chunk) held_bytes_ -= range_of_chunk(index).size();
  chunk = std::move(contents);
  if (chunk) held_bytes_ += range_of_chunk(index).size();
}

void Snapshot::clear() {
  chunks_.clear();
  held_bytes_ = 0;
}

bool Snapshot::apply(const Write& write, ChunkPool& pool) {
  std::vector<ByteCopy> copies;
  for (std::uint64_t slice = 0; slice < write.extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < write.extent.rows; ++row) {
      const std::uint64_t begin = write.in_buffer.of_row(row, slice);
      const std::byte* data = write.host.get() + write.in_host.of_row(row, slice);
      for (const ByteRange part :
           split_at_chunks({begin, begin + write.extent.width}, chunk_size_)) {
        if (!apply_within_chunk(part, data + (part.begin - begin), pool, copies)) return false;
      }
    }
  }
  copy_for_keeping(copies);
  return true;
}

bool Snapshot::apply(const SavedRange& saved, ChunkPool& pool) {
  const std::uint64_t index = saved.range.begin / chunk_size_;
  if (saved.range == range_of_chunk(index)) {
    set_chunk(index, saved.contents);
    return true;
  }
  std::vector<ByteCopy> copies;
  if (!apply_within_chunk(saved.range, saved.contents.get(), pool, copies)) return false;
  copy_for_keeping(copies);
  return true;
}

bool Snapshot::apply_within_chunk(ByteRange range, const std::byte* data, ChunkPool& pool,
                                  std::vector<ByteCopy>& copies) {
  const std::uint64_t index = range.begin / chunk_size_;
  const ByteRange whole = range_of_chunk(index);
  if (!chunks_[index]) {
    if (data == nullptr || is_all_zeros(data, range.size())) return true;
    HostMemory fresh = pool.take(whole.size());
    if (!fresh) return false;
    if (range != whole) std::memset(fresh.get(), 0, whole.size());
    set_chunk(index, std::move(fresh));
  }
  std::byte* target = chunks_[index].get() + (range.begin - whole.begin);
  if (data != nullptr) {
    copies.push_back({target, data, range.size()});
  } else {
    std::memset(target, 0, range.size());
  }
  return true;
}

std::vector<Command> Snapshot::restoring(bool starts_as_zeros) const {
  std::vector<Command> commands;
  for (const auto& [index, contents] : chunks_) {
    if (contents || !starts_as_zeros) {
      commands.push_back(SavedRange{buffer_, range_of_chunk(index), contents}.restoring());
    }
  }
  return commands;
}

}  // namespace surefoot
