#include "platform/child_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <new>

#include "platform/files.hpp"
#include "platform/helper_process.hpp"

namespace surefoot::os {
namespace {

/// A child that has grown by more than this ends, which gives the memory back.
constexpr std::uint64_t most_kept_growth = std::uint64_t{256} << 20;

struct RequestHeader {
  ChildServer::Handler handler;
  CallLimits limits;
  std::uint64_t size;
};

struct ReplyHeader {
  std::uint64_t end;
  std::uint64_t memory_limit;
  std::uint64_t size;
};

// These are the child's.
constexpr Channel channel_to_caller{STDERR_FILENO + 1};
std::uint64_t granted_memory = 0;

template <typename Header>
bool send_message(Channel channel, const Header& header, std::string_view text) {
  return channel.send(std::as_bytes(std::span(&header, 1))) &&
         channel.send(std::as_bytes(std::span(text)));
}

template <typename Header>
bool receive_message(Channel channel, Header& header, std::string& text) {
  if (!channel.receive(std::as_writable_bytes(std::span(&header, 1)))) return false;
  text.resize(header.size);
  return channel.receive(std::as_writable_bytes(std::span(text)));
}

bool send_reply(CallEnd end, std::string_view text) {
  const ReplyHeader header{static_cast<std::uint64_t>(end), granted_memory, text.size()};
  return send_message(channel_to_caller, header, text);
}

/// Nothing without /proc.
std::optional<std::uint64_t> mapped_bytes() {
  const auto pages = read_file("/proc/self/statm", 4096);
  if (!pages) return std::nullopt;
  return std::strtoull(pages->c_str(), nullptr, 10) * ::sysconf(_SC_PAGESIZE);
}

/// The handlers run on the ordinary stack, so SIGSEGV still kills if that is full.
void report_crashes() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    end_child_call(signal == SIGPROF ? CallEnd::out_of_time : CallEnd::crashed);
  };
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGPROF}) {
    ::sigaction(signal, &action, nullptr);
    sigaddset(&signals, signal);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::set_new_handler([] { end_child_call(CallEnd::out_of_memory); });
}

/// No time stops the timer.
void limit_time(std::chrono::microseconds time) {
  const itimerval timer{{}, {time.count() / 1'000'000, time.count() % 1'000'000}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
}

std::string run_within(const RequestHeader& header, std::string_view request,
                       std::optional<std::uint64_t> mapped) {
  rlimit usual{};
  ::getrlimit(RLIMIT_AS, &usual);
  rlimit lowered = usual;
  granted_memory = header.limits.memory;
  if (mapped) {
    lowered.rlim_cur = std::min(usual.rlim_cur, *mapped + granted_memory);
    granted_memory = lowered.rlim_cur - std::min(lowered.rlim_cur, *mapped);
  }
  ::setrlimit(RLIMIT_AS, &lowered);
  limit_time(header.limits.time);
  std::string reply = header.handler(request);
  limit_time({});
  ::setrlimit(RLIMIT_AS, &usual);
  return reply;
}

bool has_request_soon() {
  pollfd input{channel_to_caller.descriptor, POLLIN, 0};
  return ::poll(&input, 1, std::chrono::milliseconds(ChildServer::longest_wait).count()) == 1;
}

[[noreturn]] void serve_as_child(pid_t caller, int socket,
                                 ChildServer::Priority priority) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != caller) ::_exit(0);
  ::prctl(PR_SET_NAME, "surefoot-call");
  ::dup2(socket, channel_to_caller.descriptor);
  ::closefrom(channel_to_caller.descriptor + 1);
  // If the machine runs out first, the kernel should choose this process.
  if (const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)); score)
    std::ignore = ::write(score.get(), "1000", 4);
  ::prctl(PR_SET_DUMPABLE, 0);
  if (priority == ChildServer::Priority::low) std::ignore = ::nice(5);
  report_crashes();

  const auto at_start = mapped_bytes();
  RequestHeader header{};
  std::string request;
  for (auto mapped = at_start; receive_message(channel_to_caller, header, request);) {
    if (!send_reply(CallEnd::returned, run_within(header, request, mapped))) break;
    mapped = mapped_bytes();
    if (mapped > at_start.value_or(0) + most_kept_growth || !has_request_soon()) break;
  }
  ::_exit(0);
}

}  // namespace

std::unique_ptr<ChildServer> ChildServer::start(Priority priority) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return nullptr;
  Descriptor own_end(ends[0]);
  const Descriptor childs_end(ends[1]);
  if (!own_end || !childs_end) return nullptr;
  const pid_t caller = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) return nullptr;
  if (child == 0) serve_as_child(caller, childs_end.get(), priority);
  return std::make_unique<ChildServer>(child, std::move(own_end));
}

CallOutcome ChildServer::call(Handler handler, std::string_view request, const CallLimits& limits,
                              const std::stop_token& stop) {
  const Channel channel{socket_.get()};
  CallOutcome outcome;
  ReplyHeader reply{};
  const auto exchange = [&] {
    const std::stop_callback hang_up(stop, [&] { ::shutdown(channel.descriptor, SHUT_RDWR); });
    // A child that has no memory for the request says so, and reads no further.
    std::ignore = send_message(channel, RequestHeader{handler, limits, request.size()}, request);
    return receive_message(channel, reply, outcome.text);
  };
  if (exchange()) {
    outcome.end = static_cast<CallEnd>(reply.end);
    outcome.memory_limit = reply.memory_limit;
    return outcome;
  }
  // There is no status if this process ignores SIGCHLD.
  const int status = reap();
  const bool overflowed = status == -1 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
  return {overflowed ? CallEnd::out_of_stack : CallEnd::killed, "", limits.memory};
}

int ChildServer::reap() {
  const pid_t child = std::exchange(pid_, 0);
  int status = -1;
  // Until it is waited for, its number is given to no other process.
  if (child == 0 || ::waitpid(child, &status, WNOHANG) != 0) return status;
  ::kill(child, SIGKILL);
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

void end_child_call(CallEnd end, std::string_view text) {
  std::ignore = send_reply(end, text);
  ::_exit(0);
}

}  // namespace surefoot::os
