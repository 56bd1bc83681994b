// Compiled without exceptions, so that glibc runs the handler before it unwinds anything.
#include "platform/thread_exit.hpp"

#include <pthread.h>
#include <unistd.h>

namespace surefoot::os {
namespace {

void sleep_for_good(void* /*nothing*/) {
  for (;;) ::pause();
}

}  // namespace

void call_or_sleep_for_good(void (*call)(void*), void* argument) {
  pthread_cleanup_push(sleep_for_good, nullptr);
  call(argument);
  pthread_cleanup_pop(0);
}

}  // namespace surefoot::os
