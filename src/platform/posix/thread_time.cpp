#include "platform/thread_time.hpp"

#include <ctime>

namespace surefoot::os {

std::uint64_t thread_time_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * std::uint64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace surefoot::os
