#pragma once

#include <cstdint>

namespace surefoot::os {

/// How long this thread has run, in nanoseconds. It costs a system call.
[[nodiscard]] std::uint64_t thread_time_ns();

/// The processor that this thread is on, counted from 1, or 0 if that is not known. It is quick.
[[nodiscard]] std::uint32_t current_processor();

}  // namespace surefoot::os
