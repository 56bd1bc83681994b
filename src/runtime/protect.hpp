#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "base/settings.hpp"

namespace surefoot {

/// A device that a context may run on.
struct Link {
  DeviceInfo device;
  /// Starts a fresh backend, each time that it is called.
  std::function<Result<std::unique_ptr<Backend>>()> open;
  /// Told of a fault of this device, once the work that it interrupted has succeeded on the link
  /// that has `successor` as its `number`. That is this link if a fresh worker cured it. It may be
  /// null, is called from any thread, and must not use the context.
  std::function<void(const Error& cause, std::size_t successor)> on_recovery;
  std::size_t number = 0;
};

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

/// A backend that starts on the first device of `chain`, and carries its stream over to later ones
/// when that fails, as the settings ask. The last link is the CPU engine. Commands complete once
/// each, and only a failure that no device recovers from is ever returned.
Result<std::unique_ptr<Backend>> protect(std::vector<Link> chain, const Settings& settings,
                                         const JournalLimits& limits = {});

}  // namespace surefoot
