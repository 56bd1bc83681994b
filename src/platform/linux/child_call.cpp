#include "platform/child_call.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <new>

#include "platform/descriptor.hpp"
#include "platform/files.hpp"
#include "platform/helper_process.hpp"

namespace surefoot::os {
namespace {

struct ReplyHeader {
  CallEnd end;
  std::uint64_t size;
};

Channel channel_to_caller{-1};

/// Nothing without /proc.
std::optional<std::uint64_t> mapped_bytes() {
  const auto pages = read_file("/proc/self/statm", 4096);
  if (!pages) return std::nullopt;
  return std::strtoull(pages->c_str(), nullptr, 10) * ::sysconf(_SC_PAGESIZE);
}

/// The handlers run on the ordinary stack, so SIGSEGV still kills if that is full.
void report_crashes() {
  struct sigaction action{};
  action.sa_handler = [](int) { end_child_call(CallEnd::crashed); };
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) {
    ::sigaction(signal, &action, nullptr);
    sigaddset(&signals, signal);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::set_new_handler([] { end_child_call(CallEnd::out_of_memory); });
}

[[noreturn]] void run_as_child(pid_t caller, const rlimit& address_space,
                               const std::function<std::string()>& body) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != caller) ::_exit(0);
  ::prctl(PR_SET_NAME, "surefoot-call");
  // If the machine runs out first, the kernel should choose this process.
  if (const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)); score)
    std::ignore = ::write(score.get(), "1000", 4);
  ::prctl(PR_SET_DUMPABLE, 0);
  ::setrlimit(RLIMIT_AS, &address_space);
  report_crashes();
  end_child_call(CallEnd::returned, body());
}

bool receive_reply(Channel channel, CallOutcome& outcome) {
  ReplyHeader header{};
  if (!channel.receive(std::as_writable_bytes(std::span(&header, 1)))) return false;
  outcome.end = header.end;
  outcome.text.resize(header.size);
  return channel.receive(std::as_writable_bytes(std::span(outcome.text)));
}

}  // namespace

CallOutcome call_in_child(std::uint64_t memory, const std::function<std::string()>& body) {
  CallOutcome outcome{.memory_limit = memory};
  rlimit address_space{};
  ::getrlimit(RLIMIT_AS, &address_space);
  if (const auto mapped = mapped_bytes()) {
    address_space.rlim_cur = std::min(address_space.rlim_cur, *mapped + memory);
    outcome.memory_limit = address_space.rlim_cur - std::min(address_space.rlim_cur, *mapped);
  }
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return outcome;
  const Descriptor own_end(ends[0]);
  Descriptor childs_end(ends[1]);
  if (!own_end || !childs_end) return outcome;
  const pid_t caller = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) return outcome;
  if (child == 0) {
    channel_to_caller = {childs_end.get()};
    run_as_child(caller, address_space, body);
  }
  childs_end = {};
  const bool has_replied = receive_reply({own_end.get()}, outcome);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (has_replied) return outcome;
  // There is no status if this process ignores SIGCHLD.
  const bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) != SIGSEGV;
  return {was_killed ? CallEnd::killed : CallEnd::out_of_stack, "", outcome.memory_limit};
}

void end_child_call(CallEnd end, std::string_view text) {
  const ReplyHeader header{end, text.size()};
  std::ignore = channel_to_caller.send(std::as_bytes(std::span(&header, 1))) &&
                channel_to_caller.send(std::as_bytes(std::span(text)));
  ::_exit(0);
}

}  // namespace surefoot::os
