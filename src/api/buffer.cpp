#include <CL/cl.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "api/errors.hpp"
#include "api/state.hpp"
#include "platform/private_after_fork.hpp"

namespace surefoot::v1::detail {
namespace {

constexpr std::size_t largest_unwaited_write = std::size_t{1} << 20;
constexpr std::size_t largest_pattern = 128;
/// A copy between contexts passes through the host in pieces of about this size.
constexpr std::size_t piece_between_contexts = std::size_t{32} << 20;

/// A Read or a Write.
template <typename Transfer>
Transfer transfer_of(const BufferState& buffer, HostMemory host, std::size_t first,
                     std::size_t count) {
  const Extent extent{count * buffer.element_size};
  return {buffer.core->id(), packed(extent, first * buffer.element_size), extent, std::move(host),
          packed(extent)};
}

Event enqueue_on(BufferState& buffer, Command command) {
  return buffer.context->enqueue(std::move(command), std::array{&buffer});
}

/// The longest pattern that repeats to give `count` copies of `value`, or none.
Bytes pattern_for(std::span<const std::byte> value, std::size_t first, std::size_t count) {
  if (std::ranges::count(value, value[0]) == std::ssize(value)) {
    const int alignment = std::countr_zero(first * value.size() | count * value.size() | 16);
    return Bytes(std::size_t{1} << alignment, value[0]);
  }
  if (!std::has_single_bit(value.size()) || value.size() > largest_pattern) return {};
  return {value.begin(), value.end()};
}

void end_mapping(BufferState& buffer, const HostMemory& mirror, bool write_back) noexcept {
  try {
    const auto lock = buffer.context->lock_order();
    buffer.is_mapped = false;
    if (!write_back) return;
    buffer.context->enqueue_locked(transfer_of<Write>(buffer, mirror, 0, buffer.count),
                                   std::array{&buffer});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the context's next call throws it too.
  }
}

}  // namespace

RawBuffer allocate_buffer(const std::shared_ptr<ContextState>& context, std::size_t count,
                          std::size_t element_size) {
  const os::DeferCancellation until_the_call_returns;
  const std::uint64_t largest = context->limit(&Device::max_allocation);
  if (count > largest / element_size) {
    refuse(CL_INVALID_BUFFER_SIZE,
           "{} elements of {} bytes do not fit in a buffer: the largest on {} has {} bytes", count,
           element_size, context->device().name, largest);
  }
  auto core =
      count == 0 ? nullptr : unwrap(context->core.create_buffer(count * element_size, nullptr));
  return Access::buffer({context, std::move(core), count, element_size});
}

std::size_t RawBuffer::size() const noexcept {
  return state_ ? state_->count : 0;
}

void RawBuffer::check(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    refuse(CL_INVALID_VALUE, "{} elements from position {} overrun a buffer of {}", count, first,
           size());
  }
}

Event RawBuffer::read(void* target, std::size_t first, std::size_t count) const {
  check(first, count);
  if (count == 0) return {};
  return enqueue_on(*state_, transfer_of<Read>(*state_, borrowed(target), first, count));
}

Event RawBuffer::write_async(const void* source, std::size_t first, std::size_t count) {
  check(first, count);
  if (count == 0) return {};
  return enqueue_on(*state_, transfer_of<Write>(*state_, borrowed(source), first, count));
}

void RawBuffer::write(const void* source, std::size_t first, std::size_t count) {
  check(first, count);
  if (count == 0) return;
  const std::size_t bytes = count * state_->element_size;
  if (bytes > largest_unwaited_write) return write_async(source, first, count).wait();
  HostMemory copy = unwrap(allocate_host_memory(bytes));
  std::memcpy(copy.get(), source, bytes);
  enqueue_on(*state_, transfer_of<Write>(*state_, std::move(copy), first, count));
}

Event RawBuffer::fill(const void* value, std::size_t first, std::size_t count) {
  check(first, count);
  if (count == 0) return {};
  const std::size_t size = state_->element_size;
  if (Bytes pattern = pattern_for({static_cast<const std::byte*>(value), size}, first, count);
      !pattern.empty()) {
    return enqueue_on(*state_,
                      Fill{state_->core->id(), first * size, count * size, std::move(pattern)});
  }
  write(value, first, 1);
  Event last;
  for (std::size_t done = 1; done < count; done *= 2) {
    last = copy(*this, first, first + done, std::min(done, count - done));
  }
  return last;
}

Event RawBuffer::copy(const RawBuffer& source, std::size_t from, std::size_t to,
                      std::size_t count) {
  source.check(from, count);
  check(to, count);
  if (count == 0) return {};
  const std::size_t size = state_->element_size;
  if (source.state_->context != state_->context) {
    const std::size_t most = std::clamp<std::size_t>(piece_between_contexts / size, 1, count);
    const HostMemory piece = unwrap(allocate_host_memory(most * size));
    for (std::size_t done = 0; done < count; done += most) {
      source.read(piece.get(), from + done, std::min(most, count - done)).wait();
      write(piece.get(), to + done, std::min(most, count - done));
    }
    return {};
  }
  if (source.state_ == state_ && std::max(from, to) - std::min(from, to) < count) {
    RawBuffer aside = allocate_buffer(state_->context, count, size);
    aside.copy(source, from, 0, count);
    return copy(aside, 0, to, count);
  }
  const Extent extent{count * size};
  return state_->context->enqueue(Copy{source.state_->core->id(), packed(extent, from * size),
                                       state_->core->id(), packed(extent, to * size), extent},
                                  std::array{source.state_.get(), state_.get()});
}

RawBuffer RawBuffer::clone() const {
  if (!state_) return {};
  RawBuffer twin = allocate_buffer(state_->context, size(), state_->element_size);
  twin.copy(*this, 0, 0, size());
  return twin;
}

std::shared_ptr<void> RawBuffer::map(MapFor use) const {
  if (size() == 0) return nullptr;
  const os::DeferCancellation until_the_call_returns;
  ContextState& context = *state_->context;
  const HostMemory mirror = unwrap(state_->core->mirror());
  auto lock = context.lock_order();
  if (state_->is_mapped) refuse(CL_INVALID_OPERATION, "the buffer is already mapped");
  if (use != MapFor::writing) {
    context.enqueue_locked(transfer_of<Read>(*state_, mirror, 0, size()), std::array{state_.get()});
  }
  state_->is_mapped = true;
  const auto last_use = state_->last_use;
  lock.unlock();
  try {
    if (last_use) context.finish_wait(last_use->wait());
  } catch (...) {
    end_mapping(*state_, mirror, false);
    throw;
  }
  auto snapshot = os::snapshot_on_fork(mirror.get(), size() * state_->element_size);
  return {mirror.get(), [state = state_, mirror, use, snapshot](void* /*address*/) mutable {
            snapshot.reset();
            end_mapping(*state, mirror, use != MapFor::reading);
          }};
}

}  // namespace surefoot::v1::detail
