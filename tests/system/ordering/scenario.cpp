// The host sends messages that are shorter and longer than the ring, and the worker echoes each.
// Then the host sleeps until a third thread interrupts it. A lost wake-up shows as a deadlock.

#include <string_view>

#include "ipc/channel.cpp"  // The test's copy, on the model's atomics and with small rings.

namespace surefoot::os {

unsigned current_processor() {
  return 0;
}

}  // namespace surefoot::os

namespace model {
namespace {

using surefoot::Bytes;
using surefoot::Channel;

constexpr std::array<std::size_t, 3> sizes{1, 40, 9};
// A run that fails is not torn down, and Relacy takes its memory back.
Channel* host;
Channel* worker;
auto* const has_news = reinterpret_cast<Atomic<bool>*>(shared + header_size - 128);

Bytes next_message(Channel& end) {
  while (true) {
    end.flush();
    const auto received = end.receive();
    require(static_cast<bool>(received));
    if (*received) return {(*received)->begin(), (*received)->end()};
    end.await(Channel::input | Channel::room, surefoot::no_deadline, {});
  }
}

Bytes message_of(std::size_t size) {
  return Bytes(size, static_cast<std::byte>(size));
}

}  // namespace

void run_host() {
  for (const std::size_t size : sizes) host->send(message_of(size));
  for (const std::size_t size : sizes) require(next_message(*host) == message_of(size));
  while (!has_news->load(std::memory_order_relaxed))
    host->await(Channel::input, surefoot::no_deadline, {});
}

void run_worker() {
  for (std::size_t left = sizes.size(); left != 0; --left) worker->send(next_message(*worker));
  while (!worker->flush()) worker->await(Channel::room, surefoot::no_deadline, {});
}

void run_interrupter() {
  has_news->store(true, std::memory_order_relaxed);
  host->interrupt();
}

void set_up() {
  static_assert(2 * sizeof(Channel::Counters) < header_size);
  host = new Channel(surefoot::borrowed(shared), Channel::Side::host);
  worker = new Channel(surefoot::borrowed(shared), Channel::Side::worker);
}

void tear_down() {
  delete host;
  delete worker;
}

bool is_counter(const void* place, const char* name) {
  const auto is = [&](std::string_view known, auto member) {
    return known == name && (place == &(host->own_->*member) || place == &(host->peer_->*member));
  };
  using Counters = Channel::Counters;
  return is("written", &Counters::written) || is("read", &Counters::read) ||
         is("asleep_for", &Counters::asleep_for);
}

}  // namespace model
