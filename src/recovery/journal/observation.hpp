#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/command.hpp"
#include "recovery/journal/chunk_pool.hpp"

// What the journal keeps of the data that passes between the host and a buffer.
namespace surefoot {

using ByteView = std::span<const std::byte>;

/// How much is kept of what a Read brought.
enum class Detail : std::uint8_t {
  samples,
  hash,   ///< And samples.
  value,  ///< And all the rest, for when the value is let go.
};

/// A piece of a transfer, of at most one chunk.
struct KeptPiece {
  Layout in_buffer;
  Extent extent;
  HostMemory value;  ///< Packed. Null if it is not kept.
  std::optional<std::uint64_t> hash;
  Bytes samples;

  /// The command that gives the buffer `value`.
  [[nodiscard]] Write restoring(BufferId buffer) const {
    return {buffer, in_buffer, extent, value, packed(extent)};
  }
  /// The samples that would have been taken of other data for this piece.
  [[nodiscard]] Bytes samples_of(ByteView data) const;
};

/// Copies a Write's data, or a small Read's. Nothing if memory runs out.
[[nodiscard]] std::optional<std::vector<KeptPiece>> keep_by_value(const Write& write,
                                                                  ChunkPool& pool);
[[nodiscard]] std::optional<std::vector<KeptPiece>> keep_by_value(const Read& read,
                                                                  ChunkPool& pool);

/// Keeps what a large Read has brought. A piece for whose value there is no memory goes without.
[[nodiscard]] std::vector<KeptPiece> observe(const Read& read, Detail detail, ChunkPool& pool);

/// The hash that `observe` gives a piece.
[[nodiscard]] std::uint64_t hash_of(ByteView data);

}  // namespace surefoot
