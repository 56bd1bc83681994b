#include "backends/cpu/command_queues.hpp"

#include <algorithm>
#include <utility>

namespace surefoot::engine {
namespace {

constexpr std::size_t most_spare = 32;

}  // namespace

void CommandQueues::submit(const Command& command, const Submission& how) {
  if (failure_) return;
  if (spare_.empty()) spare_.emplace_back();
  spare_.front().command = command;
  spare_.front().how = how;
  auto& waiting = queues_[how.queue].waiting;
  waiting.splice(waiting.end(), spare_, spare_.begin());
  busy_.insert(how.queue);
  advance();
  const auto* launch = std::get_if<Launch>(&command);
  if (launch != nullptr && !waiting.empty() && queues_[how.queue].running != &waiting.back())
    foresee_(*launch);
}

Result<std::optional<Completion>> CommandQueues::take_completion() {
  if (completed_.empty()) advance();
  std::optional<Completion> oldest;
  if (!completed_.empty()) {
    oldest = std::move(completed_.front());
    completed_.pop_front();
  } else if (failure_) {
    return *failure_;
  }
  return oldest;
}

void CommandQueues::advance() {
  const auto has_passed = [&](Timepoint point) {
    return queues_[point.queue].completed >= point.count;
  };
  for (bool moved = true; moved;) {
    moved = false;
    for (const QueueId id : busy_) {
      if (failure_) return;
      Queue& queue = queues_[id];
      if (queue.running == nullptr &&
          std::ranges::all_of(queue.waiting.front().how.after, has_passed)) {
        start(queue);
      }
      if (!queue.has_ended.load(std::memory_order_acquire)) continue;
      finish(queue);
      if (queue.waiting.empty()) busy_.erase(id);
      moved = true;
    }
  }
}

void CommandQueues::start(Queue& queue) {
  queue.running = &queue.waiting.front();
  if (executor_ == nullptr || is_housekeeping(queue.running->command)) return run(queue);
  executor_->post(queue.running->how.queue, [this, &queue] { run(queue); });
}

void CommandQueues::run(Queue& queue) const {
  const auto& [command, how] = *queue.running;
  queue.completion = {.queue = how.queue};
  if (how.timed == Timed::yes) queue.completion.start_ns = now_ns();
  queue.result = execute_(command, queue.completion);
  if (how.timed == Timed::yes) queue.completion.end_ns = now_ns();
  queue.has_ended.store(true, std::memory_order_release);
}

void CommandQueues::finish(Queue& queue) {
  const Command& command = std::exchange(queue.running, nullptr)->command;
  queue.has_ended.store(false, std::memory_order_relaxed);
  ++queue.completed;
  if (queue.result) {
    completed_.push_back(std::move(queue.completion));
  } else {
    failure_ = queue.result.error().during("{}", describe(command));
  }
  if (std::holds_alternative<Launch>(command) && spare_.size() < most_spare) {
    spare_.splice(spare_.begin(), queue.waiting, queue.waiting.begin());
  } else {
    queue.waiting.pop_front();
  }
}

}  // namespace surefoot::engine
