#pragma once

#include <cstdint>

#include "support/clock.hpp"

namespace surefoot {

struct JournalLimits {
  /// Buffers are saved, and their changes tracked, in chunks of this size.
  std::uint64_t chunk_size = std::uint64_t{4} << 20;
  /// What the commands since the last checkpoint may hold before the next is taken.
  std::uint64_t most_command_bytes = std::uint64_t{96} << 20;
  /// All that the journal may hold. 0 is half of the machine's memory.
  std::uint64_t most_bytes = 0;
  /// Checkpoints that nothing forces are this much work apart, at least, and far enough apart to
  /// take only `share_of_time`.
  Seconds shortest_interval{0.25};
  double share_of_time = 0.02;
};

}  // namespace surefoot
