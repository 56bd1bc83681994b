#include "runtime/queue.hpp"

#include "runtime/scheduler.hpp"

namespace surefoot {

Queue::Queue(std::shared_ptr<Scheduler> scheduler, Order order, Timed timed, std::uint8_t device)
    : scheduler_(std::move(scheduler)),
      state_(std::make_unique<QueueState>(
          QueueState{scheduler_->claim_queue(), order, timed, device})) {}

Queue::~Queue() {
  scheduler_->release_queue(state_->id);
}

Result<std::shared_ptr<Event>> Queue::enqueue(Operation operation) {
  return scheduler_->enqueue(*state_, std::move(operation));
}

Result<void> Queue::finish() {
  const auto marker = enqueue({.waits_for_earlier = true});
  SUREFOOT_TRY(marker);
  return (*marker)->wait();
}

}  // namespace surefoot
