#include "platform/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "platform/cancellation.hpp"
#include "platform/fork.hpp"
#include "platform/linux/child_link.hpp"
#include "platform/linux/spawn.hpp"
#include "platform/posix/closed_descriptor.hpp"
#include "support/clock.hpp"

namespace surefoot::os {
namespace {

void close_inherited_links() {
  for (Descriptor* end : OpenLinks::all().ends) *end = Descriptor();
  OpenLinks::all().ends.clear();
  OpenLinks::all().mutex.unlock();
}

const ForkHandlers close_links([] { OpenLinks::all().mutex.lock(); },
                               [] { OpenLinks::all().mutex.unlock(); }, close_inherited_links);

void close_link(Descriptor& end) {
  const std::scoped_lock no_fork(OpenLinks::all().mutex);
  OpenLinks::all().ends.erase(&end);
  end = Descriptor();
}

/// The report is left in the socket. Taking it out may signal the other end, which would kill it.
MonitorReport peek_report(int link) {
  MonitorReport report;
  recv(link, &report, sizeof report, MSG_PEEK | MSG_DONTWAIT);
  return report;
}

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{-1, -1};
  pipe2(ends.data(), O_CLOEXEC);
  Pipe pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  if (!pipe.read_end || !pipe.write_end) return system_error("cannot make a pipe");
  return pipe;
}

ChildEnd end_from(int status) {
  if (WIFEXITED(status)) return {false, fmt::format("exited with status {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  const char* abbreviation = sigabbrev_np(signal);
  const std::string name = abbreviation != nullptr ? fmt::format("SIG{}", abbreviation)
                                                   : fmt::format("signal {}", signal);
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    if (signal == own) return {true, "crashed with " + name};
  }
  return {false, "was killed by " + name};
}

}  // namespace

OpenLinks& OpenLinks::all() {
  static auto* const links = new OpenLinks;
  return *links;
}

Result<std::unique_ptr<Child>> Child::start(const ChildSpec& spec) {
  if (std::ranges::count(spec.descriptors, -1) != 0) return closed_descriptor_error();
  std::unique_ptr<Child> child(new Child);
  SUREFOOT_TRY(child->make_link());
  auto output = make_pipe();
  SUREFOOT_TRY(output);
  fcntl(output->read_end.get(), F_SETFL, O_NONBLOCK);
  const auto spawned = spawn(spec, child->childs_link_.get(), output->write_end.get());
  close_link(child->childs_link_);
  SUREFOOT_TRY(spawned);
  child->monitor_id_ = spawned->id;
  child->is_orphan_ = spawned->is_orphan;
  child->output_pipe_ = std::move(output->read_end);
  return child;
}

Child::~Child() {
  close_link(childs_link_);
  kill();
}

Result<void> Child::make_link() {
  const std::scoped_lock no_fork(OpenLinks::all().mutex);
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  link_ = Descriptor(ends[0]);
  childs_link_ = Descriptor(ends[1]);
  if (!link_ || !childs_link_) return system_error("cannot make a socket");
  OpenLinks::all().ends.insert({&link_, &childs_link_});
  return {};
}

int Child::id() const {
  if (pollfd reported{link_.get(), POLLIN, 0}; reported.fd >= 0) {
    while (::poll(&reported, 1, -1) < 0 && errno == EINTR) continue;
  }
  return peek_report(link_.get()).worker;
}

void Child::take_output() {
  constexpr std::size_t kept = 4096;
  std::array<char, 16384> block;
  // Bounded, because the child may never stop writing.
  for (int blocks = 0; blocks < 8; ++blocks) {
    const ssize_t count = read(output_pipe_.get(), block.data(), block.size());
    if (count <= 0) break;
    output_.append(block.data(), count);
    if (output_.size() > kept) output_.erase(0, output_.size() - kept);
  }
}

std::optional<ChildEnd> Child::poll() {
  if (end_) return end_;
  const DeferCancellation while_reading;
  pollfd link{link_.get(), POLLRDHUP, 0};
  const bool has_hung_up = ::poll(&link, 1, 0) > 0;
  const MonitorReport report = peek_report(link.fd);
  if (link.fd < 0) {
    finish({false, "was killed by the program, which closed Surefoot's file descriptors"});
  } else if (report.wait_status != -1) {
    finish(end_from(report.wait_status));
  } else if (has_hung_up) {
    finish({false, report.worker == 0             ? "died before it started"
                   : report.worker == monitor_id_ ? "died"
                                                  : "was killed by SIGKILL"});
  }
  take_output();
  return end_;
}

void Child::finish(ChildEnd end) {
  end_ = std::move(end);
  close_link(link_);
  if (monitor_id_ != 0) collect({monitor_id_, is_orphan_});
}

void Child::kill() {
  const DeferCancellation in_a_destructor;
  if (parent_.inherited() || poll()) return;
  // The ids are safe to signal only while the link shows that the processes are there.
  const int worker = peek_report(link_.get()).worker;
  if (worker != 0) ::kill(worker, SIGKILL);
  if (monitor_id_ != 0) ::kill(-monitor_id_, worker != 0 ? SIGCONT : SIGKILL);
  const Deadline give_up = deadline_in(Seconds(1));
  while (!poll()) {
    if (Clock::now() >= give_up) return finish({false, "could not be killed"});
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

}  // namespace surefoot::os
