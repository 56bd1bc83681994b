#include "remote/channel.hpp"

#include <CL/cl.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "base/os/futex.hpp"

namespace surefoot {
namespace {

/// Precedes each message. The size has a check of its own, or a damaged one would be waited for.
struct FrameHeader {
  std::uint32_t size;
  std::uint32_t inverted_size;
  std::uint64_t checksum;
};

Error damaged(const char* what) {
  return {Fault::device, CL_OUT_OF_RESOURCES, what};
}

}  // namespace

Channel::Channel(HostMemory shared, Side side) : shared_(std::move(shared)) {
  const std::size_t own = side == Side::host ? 0 : 1;
  auto* counters = reinterpret_cast<Counters*>(shared_.get());
  own_ = counters + own;
  peer_ = counters + (1 - own);
  outgoing_ring_ = shared_.get() + os::page_size + own * ring_size;
  incoming_ring_ = shared_.get() + os::page_size + (1 - own) * ring_size;
}

std::span<std::byte> Channel::staging() const {
  return {shared_.get() + shared_size - staging_size, staging_size};
}

void Channel::send(std::span<const std::byte> message) {
  const auto size = static_cast<std::uint32_t>(message.size());
  const FrameHeader header{size, ~size, XXH3_64bits(message.data(), message.size())};
  const auto header_bytes = std::as_bytes(std::span(&header, 1));
  outbox_.insert(outbox_.end(), header_bytes.begin(), header_bytes.end());
  outbox_.insert(outbox_.end(), message.begin(), message.end());
  flush();
}

bool Channel::flush() {
  const std::size_t waiting = outbox_.size() - outbox_start_;
  if (waiting == 0) return true;
  if (written_ - peer_read_ + waiting > ring_size) peer_read_ = peer_->read.load();
  const std::size_t used = std::min<std::uint64_t>(written_ - peer_read_, ring_size);
  const std::size_t count = std::min(waiting, ring_size - used);
  if (count == 0) return false;

  const std::size_t position = written_ % ring_size;
  const std::size_t before_wrap = std::min(count, ring_size - position);
  std::memcpy(outgoing_ring_ + position, outbox_.data() + outbox_start_, before_wrap);
  std::memcpy(outgoing_ring_, outbox_.data() + outbox_start_ + before_wrap, count - before_wrap);
  own_->written.store(written_ += count);
  wake_peer_for(input);

  outbox_start_ += count;
  if (count < waiting) return false;
  outbox_.clear();
  outbox_start_ = 0;
  return true;
}

bool Channel::take_input() {
  const std::uint64_t count = peer_->written.load() - read_;
  if (count == 0) return true;
  if (count > ring_size) return false;
  inbox_.erase(inbox_.begin(), inbox_.begin() + static_cast<std::ptrdiff_t>(inbox_start_));
  inbox_start_ = 0;
  const std::size_t position = read_ % ring_size;
  const std::size_t before_wrap = std::min<std::size_t>(count, ring_size - position);
  inbox_.insert(inbox_.end(), incoming_ring_ + position, incoming_ring_ + position + before_wrap);
  inbox_.insert(inbox_.end(), incoming_ring_, incoming_ring_ + (count - before_wrap));
  own_->read.store(read_ += count);
  wake_peer_for(room);
  return true;
}

Result<std::optional<std::span<const std::byte>>> Channel::receive() {
  // The ring is emptied only when the inbox has no whole message, which bounds the inbox.
  for (const bool refill : {false, true}) {
    if (refill && !take_input()) return damaged("the ring's counter is out of range");
    const auto available = std::span<const std::byte>(inbox_).subspan(inbox_start_);
    FrameHeader header{};
    if (available.size() < sizeof header) continue;
    std::memcpy(&header, available.data(), sizeof header);
    if (header.size != ~header.inverted_size || header.size > largest_message) {
      return damaged("a message has a bad size");
    }
    if (available.size() - sizeof header < header.size) continue;
    const auto message = available.subspan(sizeof header, header.size);
    if (XXH3_64bits(message.data(), message.size()) != header.checksum) {
      return damaged("a message has a bad checksum");
    }
    inbox_start_ += sizeof header + header.size;
    return message;
  }
  return std::nullopt;
}

bool Channel::has(std::uint32_t wants) const {
  return ((wants & input) != 0 && peer_->written.load() != read_) ||
         ((wants & room) != 0 && written_ - peer_->read.load() < ring_size);
}

bool Channel::await(std::uint32_t wants, Deadline deadline, std::chrono::nanoseconds spin) {
  if (outbox_.empty()) wants &= ~room;
  const Deadline start = Clock::now();
  // Past a few microseconds, the thread that we wait for may be waiting for this core.
  const Deadline start_yielding = start + std::chrono::microseconds(10);
  for (Deadline now = start; now < std::min(deadline, start + spin); now = Clock::now()) {
    if (has(wants)) return true;
    now < start_yielding ? os::spin_pause() : std::this_thread::yield();
  }
  while (Clock::now() < deadline) {
    own_->asleep_for.store(wants);
    if (has(wants)) break;
    os::futex_wait(own_->asleep_for, wants, deadline);
  }
  own_->asleep_for.store(0);
  return has(wants);
}

void Channel::wake_peer_for(Want want) {
  if ((peer_->asleep_for.load() & want) == 0) return;
  peer_->asleep_for.store(0);
  os::futex_wake_all(peer_->asleep_for);
}

}  // namespace surefoot
