#include "platform/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "platform/fork.hpp"
#include "platform/resource_limits.hpp"

namespace surefoot::os {
namespace {

std::atomic<unsigned> fork_generation{0};
const ForkHandlers count_forks(nullptr, nullptr, [] { ++fork_generation; });

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

std::thread start_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked inherited_by_the_thread;
  try {
    return std::thread([name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      body();
    });
  } catch (const std::system_error& error) {
    // The same code stands for a stack that does not fit.
    const std::string space = address_space_limit() != unlimited ? limit_behind(ENOMEM) : "";
    throw std::system_error(error.code(), "cannot start a thread" + limit_behind(EAGAIN) + space);
  }
}

ProcessMark::ProcessMark() : generation_(fork_generation) {}

bool ProcessMark::inherited() const {
  return generation_ != fork_generation.load(std::memory_order_relaxed);
}

}  // namespace surefoot::os
