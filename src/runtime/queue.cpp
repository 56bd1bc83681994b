#include "runtime/queue.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

Queue::Queue(std::shared_ptr<Scheduler> scheduler, Order order, Timed timed)
    : scheduler_(std::move(scheduler)),
      lane_(std::make_shared<QueueState>(QueueState{order, timed})) {}

Result<std::shared_ptr<Event>> Queue::enqueue(Operation operation) {
  return scheduler_->enqueue(lane_, std::move(operation));
}

Result<void> Queue::finish() {
  const auto marker = enqueue({.waits_for_earlier = true});
  SUREFOOT_TRY(marker);
  return (*marker)->wait();
}

}  // namespace surefoot
