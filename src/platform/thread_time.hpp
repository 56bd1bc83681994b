#pragma once

#include <cstdint>

namespace surefoot::os {

/// How long this thread has run, in nanoseconds. It costs a system call.
[[nodiscard]] std::uint64_t thread_time_ns();

}  // namespace surefoot::os
