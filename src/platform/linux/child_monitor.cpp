// The side of `Child` that runs in the started process.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "platform/child.hpp"
#include "platform/linux/child_link.hpp"

namespace surefoot::os {
namespace {

pid_t tied_parent = 0;

void report_to_parent(int field) {
  send(link_fd, &field, sizeof field, MSG_NOSIGNAL);
}

[[noreturn]] void monitor(pid_t worker) {
  prctl(PR_SET_NAME, "surefoot:watch");
  closefrom(first_inherited_fd);
  int status = 0;
  while (waitpid(worker, &status, 0) < 0 && errno == EINTR) continue;
  report_to_parent(status);
  kill(-getpid(), SIGKILL);  // With whatever a driver has started.
  _exit(0);
}

/// Returns in the worker. If no process can be made, this one works without a monitor.
void fork_monitor() {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &previous);
  const pid_t monitor_id = getpid();
  const pid_t worker = fork();
  if (worker > 0) monitor(worker);
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != monitor_id) _exit(1);
  }
  sigprocmask(SIG_SETMASK, &previous, nullptr);
  report_to_parent(getpid());
}

}  // namespace

bool tie_to_parent() {
  ucred parent{};
  socklen_t size = sizeof parent;
  if (getsockopt(link_fd, SOL_SOCKET, SO_PEERCRED, &parent, &size) != 0) return false;
  tied_parent = parent.pid;
  // PR_SET_PDEATHSIG would fire when the thread that started us ends, not the process.
  fcntl(link_fd, F_SETOWN, -getpid());
  fcntl(link_fd, F_SETSIG, SIGKILL);
  fcntl(link_fd, F_SETFL, O_ASYNC);
  fcntl(link_fd, F_SETFD, FD_CLOEXEC);
  if (pollfd cut{link_fd, POLLIN, 0}; poll(&cut, 1, 0) > 0) _exit(1);
  // A scheduler may signal every process of a job, to have the program save its state.
  for (const int ignored : {SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ}) {
    std::signal(ignored, SIG_IGN);
  }
  // A crash here is expected and handled, so it leaves no core file in the user's directory.
  if (rlimit cores{}; getrlimit(RLIMIT_CORE, &cores) == 0) {
    cores.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &cores);
  }
  fork_monitor();
  OpenLinks::all().ends.insert(new Descriptor(link_fd));
  return true;
}

int program_process() {
  return tied_parent != 0 ? tied_parent : getpid();
}

void outlast_termination() {
  std::signal(SIGTERM, SIG_IGN);
}

Descriptor inherited_descriptor(int index) {
  return Descriptor(first_inherited_fd + index);
}

}  // namespace surefoot::os
