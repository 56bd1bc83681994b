#include "platform/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace surefoot::os {
namespace {

std::atomic<int> first_interrupt{0};
std::atomic<std::int64_t> first_interrupt_ms{0};

void note_interrupt(int signal) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (first_interrupt == 0) {
    first_interrupt_ms = ms;
    first_interrupt = signal;
  } else if (signal == SIGINT && ms - first_interrupt_ms >= 500) {
    // Sooner than that it is the same Ctrl-C, passed on by a launcher such as `timeout`.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART;
    sigemptyset(&action.sa_mask);
    ::sigaction(signal, &action, nullptr);
  }
}

bool interrupted() {
  return first_interrupt != 0;
}

int interrupted_status() {
  return interrupted() ? 128 + first_interrupt : 0;
}

}  // namespace surefoot::os
