#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hal/command.hpp"

// The one place that says what a command reads and writes. Hazards between queues, the journal's
// tracking of changes and verification all ask here.
namespace surefoot {

struct KernelFacts;

/// A half-open range of bytes.
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] bool overlaps(ByteRange other) const {
    return begin < other.end && other.begin < end;
  }
  [[nodiscard]] bool contains(ByteRange other) const {
    return begin <= other.begin && other.end <= end;
  }
  /// The smallest range that contains both.
  [[nodiscard]] ByteRange joined(ByteRange other) const {
    return {begin < other.begin ? begin : other.begin, end > other.end ? end : other.end};
  }
  bool operator==(const ByteRange&) const = default;
};

/// From the first byte of a box, which is not empty, to its last.
[[nodiscard]] ByteRange range_of(const Layout& layout, const Extent& extent);

enum class AccessMode : std::uint8_t {
  read,
  update,     ///< It may read or change any of the bytes.
  overwrite,  ///< It replaces every byte, whatever they were.
  lifetime,   ///< It makes or releases the buffer.
};

struct Access {
  BufferId buffer{};
  ByteRange range;
  AccessMode mode = AccessMode::read;
  std::uint32_t parameter = 0;  ///< Of a launch. One past the last stands for what it can reach.

  [[nodiscard]] bool writes() const { return mode != AccessMode::read; }
};

/// Replaces `found` by the command's accesses to buffers. A copy's source comes before its target.
/// Without `facts`, a launch may write to all of its buffers. Images go by their access qualifiers.
void accesses(const Command& command, const KernelFacts* facts, std::vector<Access>& found);

/// The part of `access`, one of `all` of a command's, where what the buffer held makes no
/// difference once the command has run. It may be empty.
[[nodiscard]] ByteRange replaced_by(const Command& command, const KernelFacts* facts,
                                    std::span<const Access> all, const Access& access);

/// What a transfer does to the host's memory. The range is of addresses, and `buffer` is zero.
[[nodiscard]] std::optional<Access> host_access(const Command& command);

}  // namespace surefoot
