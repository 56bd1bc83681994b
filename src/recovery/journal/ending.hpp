#pragma once

#include "recovery/journal/journal.hpp"

namespace surefoot {

/// How a pending entry has ended on a device. The caller has not been told yet.
struct Ending {
  Sequence sequence = 0;
  Completion completion;
  /// Of a Read that a replay ran: its data, packed, which has yet to reach the caller's memory.
  HostMemory data;
  bool awaits_trial = false;  ///< Of a Build that failed: other devices are yet to try it.
};

}  // namespace surefoot
