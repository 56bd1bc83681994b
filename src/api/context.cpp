#include <CL/cl.h>

#include <algorithm>

#include "api/devices.hpp"
#include "api/errors.hpp"
#include "api/process.hpp"
#include "api/state.hpp"

namespace surefoot::v1 {
namespace detail {
namespace {

std::vector<Device> public_devices(const std::vector<registry::Device>& chain) {
  std::vector<Device> all;
  std::ranges::transform(chain, std::back_inserter(all), public_device);
  return all;
}

RecoveryObserver post_to(const std::shared_ptr<FailoverQueue>& inbox) {
  return [inbox](const Recovery& recovery) {
    const std::scoped_lock lock(inbox->mutex);
    inbox->current_device = recovery.successor;
    if (inbox->callback && !recovery.is_return) inbox->unreported.push_back(recovery);
  };
}

}  // namespace

ContextState::ContextState(Settings chosen, const Requirements& requirements)
    : settings(std::move(chosen)),
      chain(choose_chain(settings, requirements)),
      devices(public_devices(chain)),
      core(unwrap(open_protected(chain, settings, post_to(failovers))),
           refusals_under(settings, Refusals::moved)),
      queue(unwrap(core.create_queue(Order::in_order, Timed::no))) {}

std::unique_lock<std::mutex> ContextState::lock_order() {
  // A forked child may have inherited the lock held. It gets the queue's refusal instead.
  if (owner_.inherited()) unwrap(queue->finish());
  return std::unique_lock(order_);
}

Event ContextState::enqueue(Command command, std::span<BufferState* const> buffers,
                            std::shared_ptr<const void> also) {
  const auto lock = lock_order();
  if (std::ranges::any_of(buffers, &BufferState::is_mapped)) {
    refuse(CL_INVALID_OPERATION, "{}: a buffer is still mapped", describe(command));
  }
  return Access::event(
      {shared_from_this(), enqueue_locked(std::move(command), buffers, std::move(also))});
}

std::shared_ptr<surefoot::Event> ContextState::enqueue_locked(Command command,
                                                              std::span<BufferState* const> buffers,
                                                              std::shared_ptr<const void> also) {
  const os::DeferCancellation until_the_call_returns;
  Operation operation{.command = std::move(command),
                      .timed = records_timings ? Timed::yes : Timed::no};
  operation.uses.reserve(buffers.size() + 1);
  operation.uses.push_back(std::move(also));
  for (const BufferState* buffer : buffers) operation.uses.push_back(buffer->core);
  auto event = unwrap(queue->enqueue(std::move(operation)));
  for (BufferState* buffer : buffers) buffer->last_use = event;
  return event;
}

void ContextState::finish_wait(const Result<void>& outcome) {
  while (!owner_.inherited()) {
    std::unique_lock lock(failovers->mutex);
    if (failovers->unreported.empty()) break;
    const Recovery recovery = std::move(failovers->unreported.front());
    failovers->unreported.pop_front();
    const auto callback = failovers->callback;
    lock.unlock();
    if (!callback) continue;
    callback({devices[recovery.failed], devices[recovery.successor],
              printable_lines(recovery.cause.message)});
  }
  unwrap(outcome);
}

}  // namespace detail

Context::Context() : Context(Requirements()) {}

Context::Context(const Requirements& requirements) : Context(std::string_view(), requirements) {}

Context::Context(std::string_view device, const Requirements& requirements) {
  const os::DeferCancellation until_the_call_returns;
  state_ = std::make_shared<detail::ContextState>(detail::current_settings(device), requirements);
}

Device Context::device() const {
  return state_->device();
}

detail::RawBuffer Context::allocate(std::size_t count, std::size_t element_size,
                                    Contents contents) const {
  detail::RawBuffer buffer = detail::allocate_buffer(state_, count, element_size);
  if (contents == Contents::zeros) buffer.fill(Bytes(element_size).data(), 0, count);
  return buffer;
}

void Context::record_timings(bool on) const {
  state_->records_timings = on;
}

void Context::finish() const {
  const os::DeferCancellation until_the_call_returns;
  state_->finish_wait(state_->queue->finish());
}

void Context::on_failover(std::function<void(const Failover&)> callback) const {
  const std::scoped_lock lock(state_->failovers->mutex);
  state_->failovers->callback.swap(callback);
}

}  // namespace surefoot::v1
