#include "recovery/snapshot.hpp"

#include <cstring>

#include "support/copy.hpp"

namespace surefoot {

bool is_all_zeros(const std::byte* data, std::uint64_t size) {
  return data[0] == std::byte{0} && std::memcmp(data, data + 1, size - 1) == 0;
}

std::uint64_t Snapshot::held_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [index, contents] : chunks_) bytes += contents ? size_of_chunk(index) : 0;
  return bytes;
}

bool Snapshot::apply(const Write& write, ChunkPool& pool) {
  for (std::uint64_t slice = 0; slice < write.extent.slices; ++slice) {
    for (std::uint64_t row = 0; row < write.extent.rows; ++row) {
      if (!apply_row(write.in_buffer.of_row(row, slice),
                     write.host.get() + write.in_host.of_row(row, slice), write.extent.width,
                     pool)) {
        return false;
      }
    }
  }
  return true;
}

bool Snapshot::apply_row(std::uint64_t offset, const std::byte* data, std::uint64_t size,
                         ChunkPool& pool) {
  while (size != 0) {
    const std::uint64_t index = offset / chunk_size_;
    const std::uint64_t start = offset % chunk_size_;
    const std::uint64_t chunk_size = size_of_chunk(index);
    const std::uint64_t count = std::min(size, chunk_size - start);
    HostMemory& chunk = chunks_[index];
    if (!chunk && !is_all_zeros(data, count)) {
      chunk = pool.take(chunk_size);
      if (!chunk) return false;
      if (count != chunk_size) std::memset(chunk.get(), 0, chunk_size);
    }
    if (chunk) copy_bytes(chunk.get() + start, data, count, Needed::perhaps_never);
    offset += count;
    data += count;
    size -= count;
  }
  return true;
}

std::vector<Command> Snapshot::restoring(BufferId buffer, bool starts_as_zeros) const {
  std::vector<Command> commands;
  for (const auto& [index, contents] : chunks_) {
    const std::uint64_t offset = index * chunk_size_;
    if (contents) {
      commands.emplace_back(Write{buffer, {offset}, {size_of_chunk(index)}, contents});
    } else if (!starts_as_zeros) {
      commands.emplace_back(Fill{buffer, offset, size_of_chunk(index), Bytes(1)});
    }
  }
  return commands;
}

}  // namespace surefoot
