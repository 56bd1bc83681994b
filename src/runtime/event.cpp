#include "runtime/event.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

int Event::status() {
  return scheduler_->status(*this);
}

Result<void> Event::wait() {
  return scheduler_->wait(*this);
}

Result<void> Event::when(int status, Callback callback) {
  return scheduler_->when(*this, status, std::move(callback));
}

Result<void> Event::finish(int status) {
  return scheduler_->finish(*this, status);
}

}  // namespace surefoot
