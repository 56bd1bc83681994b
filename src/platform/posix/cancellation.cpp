#include "platform/cancellation.hpp"

#include <pthread.h>

namespace surefoot::os {

DeferCancellation::DeferCancellation() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_);
}

DeferCancellation::~DeferCancellation() {
  pthread_setcancelstate(previous_, nullptr);
}

}  // namespace surefoot::os
