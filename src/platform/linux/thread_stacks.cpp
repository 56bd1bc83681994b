#include "platform/thread_stacks.hpp"

#include <pthread.h>
#include <sys/resource.h>

namespace surefoot::os {

void widen_default_thread_stacks() {
  rlimit stack{};
  pthread_attr_t attributes;
  if (::getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur != RLIM_INFINITY ||
      ::pthread_getattr_default_np(&attributes) != 0)
    return;
  ::pthread_attr_setstacksize(&attributes, 8U << 20);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
}

}  // namespace surefoot::os
