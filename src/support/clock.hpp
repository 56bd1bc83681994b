#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace surefoot {

/// Shared by all processes on the machine. It stands still while the machine is suspended.
using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
using Seconds = std::chrono::duration<double>;

inline constexpr Deadline no_deadline = Deadline::max();
/// Has always passed: a wait that is given it only looks.
inline constexpr Deadline no_waiting = Deadline{};

inline Deadline deadline_in(Seconds time) {
  constexpr Seconds century{3.2e9};
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(time, century));
}

inline std::uint64_t now_ns() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

}  // namespace surefoot
