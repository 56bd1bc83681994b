#include "platform/this_thread.hpp"

#include <sched.h>

#include <ctime>

namespace surefoot::os {

std::uint64_t thread_time_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec;
}

std::uint32_t current_processor() {
  return ::sched_getcpu() + 1;
}

}  // namespace surefoot::os
