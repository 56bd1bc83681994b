#include "ipc/channel.hpp"

#include <CL/cl.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "platform/cpu.hpp"
#include "platform/futex.hpp"
#include "platform/this_thread.hpp"

namespace surefoot {
namespace {

using namespace std::chrono_literals;

/// Precedes each message. The size has a check of its own, or a damaged one would be waited for.
struct FrameHeader {
  std::uint32_t size;
  std::uint32_t inverted_size;
  std::uint64_t checksum;
};

Error damaged(const char* what) {
  return {Fault::device, CL_OUT_OF_RESOURCES, what};
}

/// Until then this thread takes its core to be wanted by other work.
thread_local Deadline crowded_until;

/// Lets a peer on this core run. But any other work that gets the core keeps it for milliseconds,
/// which a sleeper would cut short when woken. So a slow yield rules out others for much longer.
bool try_yield(Deadline now) {
  if (now < crowded_until) return false;
  std::this_thread::yield();
  if (const auto lost = Clock::now() - now; lost > 500us)
    crowded_until = now + std::min<Clock::duration>(100 * lost, 1s);
  return true;
}

}  // namespace

Channel::Channel(HostMemory shared, Side side) : shared_(std::move(shared)) {
  const std::size_t own = side == Side::host ? 0 : 1;
  auto* counters = reinterpret_cast<Counters*>(shared_.get());
  own_ = counters + own;
  peer_ = counters + (1 - own);
  outgoing_ring_ = shared_.get() + header_size + own * ring_size;
  incoming_ring_ = shared_.get() + header_size + (1 - own) * ring_size;
}

std::span<std::byte> Channel::staging() const {
  return {shared_.get() + shared_size - staging_size, staging_size};
}

void Channel::send(std::span<const std::byte> message) {
  append(message);
  flush();
}

void Channel::append(std::span<const std::byte> message) {
  const auto size = static_cast<std::uint32_t>(message.size());
  const FrameHeader header{size, ~size, XXH3_64bits(message.data(), message.size())};
  const auto header_bytes = std::as_bytes(std::span(&header, 1));
  if (const std::size_t whole = sizeof header + size; outbox_.empty() && room_for(whole) == whole) {
    put(header_bytes);
    put(message);
    return;
  }
  outbox_.insert(outbox_.end(), header_bytes.begin(), header_bytes.end());
  outbox_.insert(outbox_.end(), message.begin(), message.end());
}

/// How many of `wanted` bytes fit in the ring now.
std::size_t Channel::room_for(std::size_t wanted) {
  if (written_ - peer_read_ + wanted > ring_size) peer_read_ = peer_->read.load();
  return std::min(wanted, ring_size - std::min<std::uint64_t>(written_ - peer_read_, ring_size));
}

void Channel::put(std::span<const std::byte> bytes) {
  const std::size_t position = written_ % ring_size;
  const std::size_t before_wrap = std::min(bytes.size(), ring_size - position);
  std::copy_n(bytes.data(), before_wrap, outgoing_ring_ + position);
  if (before_wrap != bytes.size()) std::ranges::copy(bytes.subspan(before_wrap), outgoing_ring_);
  written_ += bytes.size();
}

void Channel::publish() {
  if (published_written_ == written_) return;
  own_->written.store(published_written_ = written_);
  wake_peer_for(input);
  // The peer's cache may still hold the lines that the next message goes to.
  for (std::size_t ahead = 64; ahead <= 256; ahead += 64) {
    os::prefetch_for_writing(outgoing_ring_ + (written_ + ahead) % ring_size);
  }
}

bool Channel::flush() {
  const std::size_t waiting = outbox_.size() - outbox_start_;
  const std::size_t count = waiting != 0 ? room_for(waiting) : 0;
  if (count != 0) put(std::span(outbox_).subspan(outbox_start_, count));
  publish();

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
  read_ += count;
  // A peer that lacks room has written far more than this, so it is always told.
  if (read_ - published_read_ >= ring_size / 8) {
    own_->read.store(published_read_ = read_);
    wake_peer_for(room);
  }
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
  const std::uint32_t processor = os::current_processor();
  if (own_->processor.load(std::memory_order_relaxed) != processor)
    own_->processor.store(processor, std::memory_order_relaxed);
  // On a busy machine both ends come to share a core, and the other cannot run until this yields.
  // After a while that may be so even if it was last seen elsewhere.
  const bool shares_core =
      processor != 0 && peer_->processor.load(std::memory_order_relaxed) == processor;
  const Deadline start_yielding =
      shares_core ? start : start + std::max<std::chrono::nanoseconds>(10us, spin / 32);
  for (Deadline now = start; now < std::min(deadline, start + spin); now = Clock::now()) {
    if (own_->interrupted.load(std::memory_order_relaxed)) break;
    if (now >= start_yielding && !has(wants) && !try_yield(now)) break;
    for (int looks = 0; looks < 8; ++looks) {
      if (has(wants)) return true;
      os::spin_pause();
    }
  }
  while (Clock::now() < deadline) {
    own_->asleep_for.store(wants);
    if (has(wants) || own_->interrupted.exchange(false)) break;
    os::futex_wait(own_->asleep_for, wants, deadline);
  }
  own_->asleep_for.store(0);
  return has(wants);
}

void Channel::interrupt() {
  own_->interrupted.store(true);
  if (own_->asleep_for.exchange(0) != 0) os::futex_wake_all(own_->asleep_for);
}

void Channel::wake_peer_for(Want want) {
  if ((peer_->asleep_for.load() & want) == 0) return;
  peer_->asleep_for.store(0);
  os::futex_wake_all(peer_->asleep_for);
}

}  // namespace surefoot
