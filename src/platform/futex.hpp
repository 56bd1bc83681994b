#pragma once

#include <atomic>
#include <cstdint>

#include "support/clock.hpp"

namespace surefoot::os {

/// Sleeps while `word` holds `expected`, until `deadline` at most. It may return early, so callers
/// loop. The word may lie in memory that processes share.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline);

void futex_wake_all(const std::atomic<std::uint32_t>& word);

}  // namespace surefoot::os
