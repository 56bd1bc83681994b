#include "platform/fork.hpp"

#include <pthread.h>

namespace surefoot::os {

ForkHandlers::ForkHandlers(Handler before, Handler in_parent, Handler in_child) noexcept {
  pthread_atfork(before, in_parent, in_child);
}

}  // namespace surefoot::os
