#include "icd/initial_copy.hpp"

#include <cstring>

#include "icd/refusal.hpp"

namespace surefoot::icd {

InitialCopy::InitialCopy(surefoot::Context& context, std::shared_ptr<Buffer> buffer,
                         const void* host)
    : buffer_(std::move(buffer)),
      host_(host),
      queue_(unwrap(context.create_queue(Order::in_order, Timed::no))),
      placed_(unwrap(context.create_user_event())) {}

void InitialCopy::precede(Operation& operation) {
  if (is_placed_) return;
  if (begun_.exchange(true)) {
    operation.after.push_back(placed_);
    return;
  }
  // A snapshot spares the caller the wait for running kernels.
  constexpr std::uint64_t largest_snapshot = std::uint64_t{1} << 20;
  const auto snapshot = buffer_->size() <= largest_snapshot ? allocate_host_memory(buffer_->size())
                                                            : Result<HostMemory>(HostMemory());
  const bool has_snapshot = snapshot && *snapshot;
  if (has_snapshot) std::memcpy(snapshot->get(), host_, buffer_->size());
  const auto copy =
      queue_->enqueue({.command = Write{.buffer = buffer_->id(),
                                        .extent = {buffer_->size()},
                                        .host = has_snapshot ? *snapshot : borrowed(host_)},
                       .uses = {buffer_}});
  is_placed_ = true;
  unwrap(placed_->finish(copy ? CL_COMPLETE : CL_OUT_OF_RESOURCES));
  const auto event = unwrap(copy);
  if (!has_snapshot) unwrap(event->wait());
}

}  // namespace surefoot::icd
