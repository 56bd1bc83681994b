#include "platform/helper_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

namespace surefoot::os {
namespace {

std::string& helper_program() {
  static auto* const path = new std::string("/proc/self/exe");
  return *path;
}

}  // namespace

bool Channel::send(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(sent));
  }
  return true;
}

bool Channel::receive(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = ::recv(descriptor, bytes.data(), bytes.size(), MSG_WAITALL);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(got));
  }
  return true;
}

std::unique_ptr<HelperProcess> HelperProcess::start(const char* argument) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return nullptr;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // The signals that ask a job to stop are for this process, which may still need its helpers.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::string word = argument;
  const std::array<char*, 3> words{program_invocation_name, word.data(), nullptr};
  pid_t pid = 0;
  const int failure =
      ::posix_spawn(&pid, helper_program().c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (failure == 0) return std::make_unique<HelperProcess>(pid, Channel{ends[0]});
  ::close(ends[0]);
  return nullptr;
}

void HelperProcess::use_program(std::string path) {
  helper_program() = std::move(path);
}

HelperProcess::HelperProcess(pid_t pid, Channel channel)
    : pid_(pid), starter_(::getpid()), channel_(channel) {}

bool HelperProcess::stop() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return false;
  ::close(std::exchange(channel_.descriptor, -1));
  if (starter_ != ::getpid()) return false;
  ::kill(pid, SIGKILL);
  int status = 0;
  while (::waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
}

Channel become_helper() {
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGPROF, SIG_DFL);
  ::setenv("OMP_NUM_THREADS", "1", 1);  // There may be a helper for each core already.
  return {STDIN_FILENO};
}

void limit_cpu_time(int seconds) {
  const itimerval limit{.it_interval = {}, .it_value = {seconds, 0}};
  ::setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace surefoot::os
