#pragma once

#include <cstdint>

#include "support/clock.hpp"

namespace surefoot {

/// The sizes and times that recovery works with. Tests shrink them.
struct JournalLimits {
  /// Buffers and transfers are kept in chunks of this size.
  std::uint64_t chunk_size = std::uint64_t{4} << 20;
  /// The device finds changes in pages of this size, which divides a chunk's and is a multiple
  /// of 16.
  std::uint64_t page_size = std::uint64_t{256} << 10;
  /// Reads of up to this size are always kept by value.
  std::uint64_t largest_small_read = std::uint64_t{256} << 10;
  /// What the journal may hold beyond twice the live buffers. It is doubled while emptying the
  /// journal costs as large a download.
  std::uint64_t most_command_bytes = std::uint64_t{96} << 20;
  /// All that the journal may hold. 0 leaves that to the machine's memory.
  std::uint64_t most_bytes = 0;
  /// A checkpoint of so many bytes or more is first copied on the device.
  std::uint64_t smallest_shadowed = std::uint64_t{32} << 20;
  /// Checkpoints that nothing forces are at least this much work apart.
  Seconds shortest_interval{0.25};
  /// A cover counts only once all earlier entries have ended, and one is taken at a time. A read
  /// that needs one waits so long for that, and so never behind another queue's long kernel.
  Seconds longest_wait_to_cover{0.02};
  /// No transfer or allocation takes this long, so the device has hung if it runs nothing else.
  Seconds longest_transfer{30};
  /// The first of the growing waits before a driver is started yet again.
  Seconds first_back_off{0.1};
  /// The first of the growing spells of work on another device before the first is tried again.
  Seconds first_absence{8};
};

}  // namespace surefoot
