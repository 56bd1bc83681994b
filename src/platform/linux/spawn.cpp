#include "platform/linux/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "platform/files.hpp"
#include "platform/linux/child_link.hpp"
#include "support/clock.hpp"

// The C library's own name for clone. Sanitizers intercept the usual one, and take it for a fork.
extern "C" decltype(clone) __clone;  // NOLINT(bugprone-reserved-identifier)

namespace surefoot::os {
namespace {

/// Some init processes reap only now and then.
constexpr Seconds longest_reaping{10};

/// An orphan that has ended, by which to tell whether the init process reaps.
std::atomic<int> ended_orphan{0};
std::atomic<Deadline> ended_orphan_due{no_deadline};
std::atomic<bool> orphans_stay_zombies{false};

bool can_use_orphans() {
  if (Clock::now() >= ended_orphan_due.load()) {
    ended_orphan_due = no_deadline;
    const auto stat = read_file(fmt::format("/proc/{}/stat", ended_orphan.exchange(0)), 4096);
    if (stat && stat->find("(surefoot:watch) Z") != std::string::npos) orphans_stay_zombies = true;
  }
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return getpid() != 1 && is_subreaper == 0 && !orphans_stay_zombies;
}

struct SpawnCall {
  const posix_spawn_file_actions_t* actions;
  const posix_spawnattr_t* attributes;
  char* const* argv;
  char* const* envp;
  pid_t id = 0;
  int failure = 0;

  static int run(void* self) {
    auto& call = *static_cast<SpawnCall*>(self);
    call.failure =
        posix_spawn(&call.id, call.argv[0], call.actions, call.attributes, call.argv, call.envp);
    return 0;
  }
};

/// A process with no exit signal is hidden from wait(), but only until it execs. So one such, which
/// borrows this thread's memory as after vfork, makes the call and exits. False if it cannot be
/// made, as under QEMU.
bool run_in_intermediate_process(SpawnCall& call) {
  std::vector<std::byte> stack(std::size_t{64} << 10);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const pid_t id =
      __clone(SpawnCall::run, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &call);
  if (id > 0) waitpid(id, nullptr, __WALL);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return id > 0 && call.failure != EAGAIN;
}

std::vector<std::string> environment_for(const ChildSpec& spec) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!spec.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : spec.environment) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Result<Spawned> spawn(const ChildSpec& spec, int link, int output) {
  const std::vector<std::string> environment = environment_for(spec);
  const std::vector<char*> envp = null_terminated(environment);
  const std::vector<char*> argv = null_terminated(spec.command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, link, link_fd);
  int next = first_inherited_fd;
  for (const int fd : spec.descriptors) posix_spawn_file_actions_adddup2(&actions, fd, next++);
  posix_spawn_file_actions_addclosefrom_np(&actions, next);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  SpawnCall call{&actions, &attributes, argv.data(), envp.data()};
  const bool is_orphan = can_use_orphans() && run_in_intermediate_process(call);
  if (!is_orphan) SpawnCall::run(&call);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (call.failure == 0) return Spawned{call.id, is_orphan};
  errno = call.failure;
  return system_error("cannot start " + spec.command.front());
}

void collect(Spawned process) {
  if (process.is_orphan) {
    if (int none = 0; ended_orphan.compare_exchange_strong(none, process.id)) {
      ended_orphan_due = deadline_in(longest_reaping);
    }
  } else if (waitpid(process.id, nullptr, WNOHANG) == 0) {
    try {
      start_thread("surefoot-reaper", [id = process.id] { waitpid(id, nullptr, 0); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it only leaves a zombie.
    }
  }
}

}  // namespace surefoot::os
